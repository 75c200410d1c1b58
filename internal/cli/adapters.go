package cli

import (
	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/adapters"
)

func newAdapters() *cobra.Command {
	return unpacking(adapters.Files, &cobra.Command{
		Use:   "adapters FOLDER",
		Short: "Write out what plugs in your own kernels, and the PyTorch backend",
		Long: `Write the adapters that make a program a backend, each with an example:

  python/opkiln.py         a module that needs only NumPy
  python/torch_backend.py  the PyTorch backend, built on it
  c/opkiln.h               one header, for C99 and C++
  go/example.go            the adapter for Go is backend.Serve`,
		Example: `  opkiln adapters kit
  opkiln test examples --backend 'exec:python kit/python/example.py'
  opkiln bench examples --vs 'exec:python kit/python/torch_backend.py --device cpu'`,
	})
}
