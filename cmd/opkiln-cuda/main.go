// Opkiln-cuda is the backend that "opkiln --backend cuda" starts. It runs cases on an NVIDIA GPU.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"golang.org/x/term"

	"github.com/opkiln/opkiln/cuda"
	"github.com/opkiln/opkiln/cuda/cudabackend"
	"github.com/opkiln/opkiln/verify/backend"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("opkiln-cuda: ")
	ordinal := flag.Int("device", 0, "use GPU number `N`")
	emulate := flag.Bool("emulate", false, "run the kernels on the CPU, over an emulated grid")
	info := flag.Bool("info", false, "show the libraries and the GPU, as it does when run from a terminal")
	flag.Parse()
	var err error
	switch {
	case flag.NArg() > 0:
		log.Printf("unexpected argument %q", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	case *emulate:
		err = backend.Serve(cudabackend.New(cuda.Emulate()))
	case *info || term.IsTerminal(int(os.Stdin.Fd())):
		err = describe(*ordinal)
	default:
		err = serve(*ordinal)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve leaves the device to the end of the process, which also works after a fault.
func serve(ordinal int) error {
	device, err := cuda.Open(ordinal)
	if err != nil {
		return err
	}
	return backend.Serve(cudabackend.New(device))
}

func describe(ordinal int) (missing error) {
	libraries := cuda.Libraries()
	for _, library := range libraries {
		if library.Err != nil {
			fmt.Println(library.Err)
			missing = errors.New("some libraries are missing")
		} else {
			fmt.Printf("%s: %s\n", library.Name, library.Path)
		}
	}
	if driver := libraries[0]; driver.Err != nil {
		return missing
	}
	device, err := cuda.Open(ordinal)
	if err != nil {
		return err
	}
	fmt.Printf("%v: %s\n", device, device.Describe())
	return missing
}
