package cuda

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/opkiln/opkiln/cuda/internal/gpu"
	"github.com/opkiln/opkiln/cuda/internal/kernels"
	"github.com/opkiln/opkiln/cuda/internal/nvrtc"
	"github.com/opkiln/opkiln/internal/atomicfile"
)

// compilerOptions leave products unfused, as the geometry relies on where they round. Kernels ask for FMA by name.
var compilerOptions = []string{"--std=c++17", "--fmad=false", "--disable-warnings"}

// compile returns the machine code of a kernel, from the user's cache if it is there.
// The cache only saves time, so a failure to use it is none of the caller's concern.
func compile(version gpu.Version, sm int) ([]byte, error) {
	major, minor, err := nvrtc.Version()
	if err != nil {
		return nil, err
	}
	source := kernels.Source(version)
	folder, errFolder := os.UserCacheDir()
	key := sha256.Sum256(fmt.Append(nil, major, minor, sm, compilerOptions, source))
	path := filepath.Join(folder, "opkiln", "cuda", fmt.Sprintf("%s-%x", version.Name(), key[:16]))
	if errFolder == nil {
		if stored, err := os.ReadFile(path); err == nil && len(stored) > sha256.Size && bytes.Equal(stored, sealed(stored[sha256.Size:])) {
			return stored[sha256.Size:], nil
		}
	}
	cubin, err := nvrtc.Compile(source, version.Name()+".cu", sm, compilerOptions...)
	if err == nil && errFolder == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(sealed(cubin))
			return err
		})
	}
	return cubin, err
}

// sealed puts a checksum in front, as the driver would run a damaged file.
func sealed(cubin []byte) []byte {
	sum := sha256.Sum256(cubin)
	return append(sum[:], cubin...)
}
