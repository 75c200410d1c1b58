package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/verify/report"
)

// unpacking makes cmd write files that the binary carries into a folder.
func unpacking(carried fs.FS, cmd *cobra.Command) *cobra.Command {
	force := cmd.Flags().Bool("force", false, "replace files that differ, such as an example that you have edited")
	cmd.Args = takes("FOLDER")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files := map[string][]byte{}
		err := fs.WalkDir(carried, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[name], err = fs.ReadFile(carried, name)
			}
			return err
		})
		if err != nil {
			return failure(err)
		}
		return failure(writeFolder(cmd, args[0], files, *force))
	}
	return cmd
}

// writeFolder writes files by their names in a folder, and lists them. Unless forced, it writes none
// if that would lose the content of any.
func writeFolder(cmd *cobra.Command, folder string, files map[string][]byte, force bool) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(folder, name)
		switch old, err := os.ReadFile(path); {
		case force, errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !bytes.Equal(old, files[name]):
			return fmt.Errorf("%s exists and differs; pass --force to replace it", path)
		}
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if err := writeFile(path, files[name]); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), report.Printable(path)); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, content)
}
