package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/adapters"
	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/verify/report"
)

func newAdapters() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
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
		Args: takes("FOLDER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := adapterFiles(args[0], force)
			if err != nil {
				return failure(err)
			}
			for _, path := range slices.Sorted(maps.Keys(files)) {
				if err := writeFile(path, files[path]); err != nil {
					return failure(err)
				}
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), report.Printable(path)); err != nil {
					return failure(err)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace files that differ, such as an example that you have edited")
	return cmd
}

// adapterFiles returns what to write, by path. Unless forced, it refuses to lose the content of any file.
func adapterFiles(folder string, force bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(adapters.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(folder, name)
		if files[path], err = adapters.Files.ReadFile(name); err != nil || force {
			return err
		}
		switch old, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && !bytes.Equal(old, files[path]):
			return fmt.Errorf("%s exists and differs; pass --force to replace it", path)
		default:
			return err
		}
	})
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
