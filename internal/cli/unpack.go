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

	"github.com/opkiln/opkiln/internal/atomicfile"
	"github.com/opkiln/opkiln/verify/report"
)

// unpacking makes cmd write files that the binary carries into a folder.
func unpacking(carried fs.FS, cmd *cobra.Command) *cobra.Command {
	force := cmd.Flags().Bool("force", false, "replace files that differ, such as an example that you have edited")
	cmd.Args = takes("FOLDER")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := filesToWrite(carried, args[0], *force)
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
	}
	return cmd
}

// filesToWrite returns what to write, by path. Unless forced, it refuses to lose the content of any file.
func filesToWrite(carried fs.FS, folder string, force bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(carried, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(folder, name)
		if files[path], err = fs.ReadFile(carried, name); err != nil || force {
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
