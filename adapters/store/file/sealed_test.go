package file_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/store"
	"continuum/adapters/store/internal/storetest"
)

// sealedState returns a state with two segments and some records after them, and its numbers.
func sealedState(t *testing.T) (path string, segments []string, want map[string]int) {
	path, want = filepath.Join(t.TempDir(), "state.json"), map[string]int{}
	s := open(t, path)
	storetest.Fill(t, s, rand.New(rand.NewPCG(4, 4)), 2100, want)
	must(t, s.Close())
	segments, err := filepath.Glob(path + ".sealed/*")
	if err != nil || len(segments) != 2 {
		t.Fatalf("got the segments %q, %v", segments, err)
	}
	return path, segments, want
}

func copyOf(t *testing.T, path string) string {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Dir(path))))
	return filepath.Join(folder, "state.json")
}

func wantNumbers(t *testing.T, path string, want map[string]int) {
	t.Helper()
	s := open(t, path)
	defer s.Close()
	got, err := storetest.Numbers(s, "n/")
	must(t, err)
	if _, err := s.Verify(""); err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %d numbers, want %d others; %v", len(got), len(want), err)
	}
}

func flip(at int) func([]byte) []byte {
	return func(content []byte) []byte {
		content[(at+len(content))%len(content)] ^= 0x20
		return content
	}
}

func TestRepairOfSealedRecords(t *testing.T) {
	original, segments, want := sealedState(t)
	first, second := ".sealed/"+filepath.Base(segments[0]), ".sealed/"+filepath.Base(segments[1])
	for name, c := range map[string]struct {
		suffix   string
		change   func([]byte) []byte // nil removes the file
		mostLost int64
	}{
		"a byte of a block":     {first, flip(5000), 0},
		"a byte of the table":   {second, flip(30), 0},
		"a byte of the parity":  {first, flip(-3), 0},
		"the log's first line":  {".log", flip(28), 0},
		"two stripes":           {first, func(content []byte) []byte { return flip(5000)(flip(6000)(content)) }, 100},
		"the first is deleted":  {first, nil, 1000},
		"the second is deleted": {second, nil, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			path := copyOf(t, original)
			if c.change == nil {
				must(t, os.Remove(path+c.suffix))
			} else {
				edit(t, path+c.suffix, c.change)
			}
			if _, err := open(t, path).Verify(""); err == nil || !strings.Contains(err.Error(), "audit repair") {
				t.Fatalf("got %v, want an error that names the way out", err)
			}
			gaps, err := repair(t, path)
			must(t, err)
			lost := int64(0)
			for _, gap := range gaps {
				lost += gap.Last - gap.First + 1
			}
			if lost > c.mostLost || c.mostLost > 0 && lost == 0 {
				t.Errorf("%d records were lost, want at most %d", lost, c.mostLost)
			}
			// The values now follow from the log alone.
			wantNumbers(t, path, want)
		})
	}
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	original, _, want := sealedState(t)
	want["n/new"] = 1
	changes := []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(content []byte) []byte { return content[:9000] },
		func([]byte) []byte { return bytes.Repeat([]byte("rubbish"), 9999) },
		func(content []byte) []byte { return bytes.ReplaceAll(content, []byte("n/3"), []byte("n/~")) },
		func(content []byte) []byte {
			return bytes.ReplaceAll(content, []byte(`"records":2`), []byte(`"records":9`))
		},
	}
	for i, change := range changes {
		path := copyOf(t, original)
		edit(t, path+".index", change)
		damaged, err := os.Stat(path + ".index")
		must(t, err)
		s := open(t, path)
		_, err = s.Update(func(tx *store.Tx) error {
			for key, n := range want {
				if got, found := store.Get[int](tx, key); key != "n/new" && (!found || got != n) {
					t.Errorf("damage %d: %s is %d, found %v; want %d", i, key, got, found, n)
				}
			}
			store.Put(tx, "n/new", 1)
			store.Append(tx, new(string), store.Traces{})
			return nil
		})
		must(t, err)
		must(t, s.Close())
		wantNumbers(t, path, want)
		if rebuilt, err := os.Stat(path + ".index"); err != nil || os.SameFile(damaged, rebuilt) && damaged.ModTime().Equal(rebuilt.ModTime()) {
			t.Errorf("damage %d: the index was not rebuilt: %v", i, err)
		}
	}
}

func TestAPlaceholderThatNoRemovalVouchesForIsFound(t *testing.T) {
	path, _ := counted(t)
	lines := storetest.Lines(t, open(t, path))
	record, err := store.ParseRecord([]byte(lines[17]))
	must(t, err)
	forged, err := store.Placeholder(store.Head{Records: 16, Hash: record.Previous}, record.Head(), store.Pruned, []byte(`""`), record.Writes)
	must(t, err)
	forged, err = store.Placeholder(store.Head{Records: 16, Hash: record.Previous}, record.Head(), store.Pruned,
		fmt.Appendf(nil, "%q", strings.Repeat(" ", len(record.Line)-len(forged.Line))), record.Writes)
	must(t, err)
	edit(t, path+".log", func(content []byte) []byte { return bytes.Replace(content, record.Line, forged.Line, 1) })
	if _, err := open(t, path).Verify(""); err == nil || !strings.Contains(err.Error(), "no recorded prune") {
		t.Errorf("got %v", err)
	}
}

func TestTheTraceFilesOfABurstAreAllWritten(t *testing.T) {
	for _, dies := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "state.json")
		b := backend(t, path)
		b.TraceDelay = 1 << 40 // so that the burst is one however slow the machine
		s := store.New(b)
		for i := range 50 {
			_, err := s.Update(func(tx *store.Tx) error {
				store.Append(tx, new(string), store.Traces{Name: fmt.Sprint(i), Text: "trace", Expired: fmt.Sprint(i - 10)})
				return nil
			})
			must(t, err)
		}
		if !b.OwesTraces() {
			t.Fatal("no trace was put off")
		}
		if dies {
			must(t, storetest.Increment(open(t, path), "n"))
		} else {
			must(t, s.Close())
		}
		files := contents(t, filepath.Join(filepath.Dir(path), "traces"))
		if len(files) != 1+10 || files["40.txt"] != "trace" || files["49.txt"] != "trace" {
			t.Errorf("got %q", files)
		}
	}
}
