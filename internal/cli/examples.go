package cli

import (
	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/examples"
)

func newExamples() *cobra.Command {
	return unpacking(examples.Files, &cobra.Command{
		Use:   "examples FOLDER",
		Short: "Write out the example cases, and the other files that the manual uses",
		Example: `  opkiln examples examples
  opkiln test examples`,
	})
}
