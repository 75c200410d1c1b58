package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// create makes a file that appears at path only when name is called, so that a killed process leaves nothing behind.
// That takes /proc, and a file system with O_TMPFILE, which NFS is not.
func create(path string, perm fs.FileMode) (file *os.File, name func() error, err error) {
	const descriptors = "/proc/self/fd/"
	if unix.Access(descriptors, unix.F_OK) != nil {
		return createNamed(path, perm)
	}
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(perm))
	if err != nil {
		return createNamed(path, perm)
	}
	return os.NewFile(uintptr(fd), path), func() error {
		if err := unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(fd), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
			return &fs.PathError{Op: "link", Path: path, Err: err}
		}
		return nil
	}, nil
}
