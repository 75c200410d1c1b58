package tune_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/opkiln/opkiln/ops/dense"
	"github.com/opkiln/opkiln/tensor"
	"github.com/opkiln/opkiln/tune"
	"github.com/opkiln/opkiln/verify/backend"
	"github.com/opkiln/opkiln/verify/runner"
)

const versionOne = "testdata/choices-v1.json"

func choice(machine string, n int) dense.ConvChoices {
	return dense.ConvChoices{{Machine: machine, Problem: fmt.Sprint(n)}: {Algorithm: int64(n)}}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, each = 4, 5
	path := filepath.Join(t.TempDir(), "tuned.json")
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for n := range each {
				if _, err := tune.Store(path, choice(fmt.Sprint(w), n)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if all, err := dense.LoadConvChoices(path); len(all) != writers*each {
		t.Errorf("got %d choices, %v", len(all), err)
	}
}

func TestAKilledWriterLeavesAWholeFileAndNoLock(t *testing.T) {
	const variable, confirmed = "OPKILN_TEST_CACHE", 3
	if path := os.Getenv(variable); path != "" {
		for n := 0; ; n++ {
			if _, err := tune.Store(path, choice("child", n)); err != nil {
				t.Fatal(err)
			}
			fmt.Print(".")
		}
	}
	path := filepath.Join(t.TempDir(), "tuned.json")
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	out, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadFull(out, make([]byte, confirmed))
	_, _ = child.Process.Kill(), child.Wait()
	if all, errStore := tune.Store(path, choice("parent", 0)); err != nil || len(all) <= confirmed {
		t.Errorf("got %d choices, %v, %v", len(all), err, errStore)
	}
}

func TestStoreLeavesOtherFilesAlone(t *testing.T) {
	for content, want := range map[string]string{
		smallCase:                     "not a file of convolution choices",
		`{"version": 1, "cases": []}`: "not a file of convolution choices",
		`{"format": "opkiln convolution choices", "version": 2, "choices": {}}`:                  "version 2",
		`{"format": "opkiln convolution choices", "version": 1, "choices": [{"config": "eng"}]}`: "choices[0]: convolution config",
	} {
		path := filepath.Join(t.TempDir(), "precious")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := tune.Store(path, choice("here", 1))
		if now, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(now) != content {
			t.Errorf("%.30q: got %v, and the file is %.30q", content, err, now)
		}
	}
}

func run(t *testing.T, b backend.Backend, more string) (result *runner.Result) {
	for result = range (&runner.Runner{Backend: b}).Test(t.Context(), []runner.Source{problem(t, more).Source}) {
		break
	}
	return result
}

// The file's key must go on matching the problem, and its bytes must go on being what Write writes.
func TestAVersionOneFileIsApplied(t *testing.T) {
	choices, err := dense.LoadConvChoices(versionOne)
	if err != nil {
		t.Fatal(err)
	}
	var written bytes.Buffer
	if stored, _ := os.ReadFile(versionOne); choices.Write(&written) != nil || written.String() != strings.ReplaceAll(string(stored), "\r", "") {
		t.Errorf("wrote %s", &written)
	}

	d := &device{engines: []*engine{{}, {}}}
	b := tune.Apply(d, choices, 0)
	stored, other := run(t, b, ""), run(t, b, "[opkiln.convolution_param] { activation: RELU }")
	if stored.Status != runner.Pass || other.Status != runner.Pass || !reflect.DeepEqual(d.loads, []string{"eng1{k2=3}", ""}) {
		t.Errorf("got %v and %v after loading %q", stored.Err, other.Err, d.loads)
	}
	d.engines = d.engines[:1]
	if stale := run(t, b, ""); stale.Status != runner.Error || !strings.Contains(stale.Err.Error(), "tune again") {
		t.Errorf("a stale choice gave %s: %v", stale.Status, stale.Err)
	}

	whole, ok := b.(interface {
		backend.Tunable
		backend.Remote
		io.Closer
	})
	if !ok || whole.Close() != nil || !d.closed {
		t.Error("the wrapper hides a part of the backend")
	}
	if _, remote := tune.Apply(backend.CPU(0), choices, 0).(backend.Remote); remote {
		t.Error("the wrapper makes cpu remote")
	}
}

func TestTheLibraryFindsWhatTheTunerStored(t *testing.T) {
	r := (&tune.Tuner{Backend: backend.CPU(0).(backend.Tunable)}).Tune(t.Context(), problem(t, ""))
	if r.Winner == nil {
		t.Fatal(r.Err)
	}
	choices := dense.ConvChoices{r.Key: *r.Winner}

	// The case calls x NCHW with strides, which is the same memory as NHWC without.
	x, w := tensor.Must(tensor.New(tensor.Float32, 1, 6, 6, 3)), tensor.Must(tensor.New(tensor.Float32, 4, 3, 3, 3))
	y := tensor.Must(tensor.Must(tensor.New(tensor.Float32, 1, 4, 6, 6)).Permute(0, 2, 3, 1))
	params := dense.ConvParams{FilterLayout: dense.ChannelsFirst, Pad: []int{1, 1, 1, 1}}
	var err error
	if params.Config, err = choices.Lookup(nil, dense.ConvForward, y, x, w, params); !reflect.DeepEqual(params.Config, r.Winner) {
		t.Fatalf("got %v, %v; want %v", params.Config, err, r.Winner)
	}
	if _, err := dense.Conv(nil, y, x, w, params); err != nil {
		t.Error(err)
	}
	if config, err := choices.Lookup(nil, dense.ConvForward, nil, x, w, params); config != nil || err != nil {
		t.Errorf("a result in another layout got %v, %v", config, err)
	}
}

func FuzzReadChoices(f *testing.F) {
	seed, err := os.ReadFile(versionOne)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		choices, err := dense.ReadConvChoices(bytes.NewReader(data))
		var text bytes.Buffer
		if err != nil || choices.Write(&text) != nil {
			return
		}
		if again, err := dense.ReadConvChoices(&text); err != nil || len(again) != len(choices) {
			t.Errorf("%d choices came back as %d, %v", len(choices), len(again), err)
		}
	})
}
