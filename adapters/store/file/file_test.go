package file_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"continuum/adapters/store"
	"continuum/adapters/store/file"
	"continuum/adapters/store/internal/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func backend(t *testing.T, path string) *file.Backend {
	t.Helper()
	b, err := file.New(path)
	must(t, err)
	return b
}

func open(t *testing.T, path string) *store.Store { return store.New(backend(t, path)) }

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.Backend {
		path := filepath.Join(t.TempDir(), "new", "folder", "state.json")
		return func() store.Backend { return backend(t, path) }
	})
}

// counted returns a state whose n is 203, with an index and a tail, and the store that wrote it.
func counted(t *testing.T) (string, *store.Store) {
	path := filepath.Join(t.TempDir(), "state.json")
	s, padding := open(t, path), strings.Repeat("x", 1500)
	_, err := s.Update(func(tx *store.Tx) error {
		for n := range 200 {
			store.Put(tx, "n", n+1)
			store.Put(tx, "old", 7)
			store.Append(tx, &padding, store.Traces{})
		}
		return nil
	})
	must(t, err)
	for range 3 {
		must(t, storetest.Increment(s, "n"))
	}
	return path, s
}

func wantN(t *testing.T, s *store.Store, want int) {
	t.Helper()
	numbers, err := storetest.Numbers(s, "")
	must(t, err)
	if _, err := s.Verify(""); err != nil || numbers["n"] != want {
		t.Fatalf("got n = %d (%v), want %d", numbers["n"], err, want)
	}
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(content), 0o600))
}

func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(folder, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func repair(t *testing.T, path string) (gaps []store.Gap, err error) {
	err = backend(t, path).Repair([]byte(`"lost"`), func(tx *store.Tx, salvage *store.Salvage) error {
		gaps = salvage.Gaps
		salvage.Stage(tx, "repaired")
		store.Append(tx, new(string), store.Traces{})
		return nil
	})
	return gaps, err
}

func TestDamageIsAnErrorThatChangesNothing(t *testing.T) {
	set := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }
	swap := func(old, changed string) func([]byte) []byte {
		return func(content []byte) []byte { return bytes.Replace(content, []byte(old), []byte(changed), 1) }
	}
	for name, c := range map[string]struct {
		suffix   string
		change   func([]byte) []byte // nil removes the file
		repaired int                 // n after a repair; 0 if there can be none
	}{
		"empty state":        {"", set(""), 203},
		"state is {}":        {"", set("{}"), 203},
		"cut state":          {"", func(content []byte) []byte { return content[:40] }, 203},
		"edited state":       {"", swap("203", "202"), 203},
		"state from v0.2":    {"", set(`{"violation_counts": {}}`), 203},
		"no state":           {"", nil, 203},
		"log cut in a line":  {".log", func(content []byte) []byte { return content[:len(content)-9] }, 202},
		"log cut at a line":  {".log", func(content []byte) []byte { return content[:bytes.Index(content, []byte(`{"record":202`))] }, 201},
		"log edited":         {".log", swap(`{"n":202}`, `{"n":100}`), 203},
		"line break edited":  {".log", swap("}\n{\"record\":202", "}x{\"record\":202"), 203},
		"log with CRLF":      {".log", func(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n")) }, 203},
		"last record edited": {".log", swap(`{"n":203}`, `{"n":100}`), 202},
		"empty log":          {".log", set(""), 0},
		"no log":             {".log", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := counted(t)
			if c.change == nil {
				must(t, os.Remove(path+c.suffix))
			} else {
				edit(t, path+c.suffix, c.change)
			}
			before := contents(t, filepath.Dir(path))
			if err := storetest.Increment(open(t, path), "n"); err == nil || !strings.Contains(err.Error(), "state.json"+c.suffix) {
				t.Fatalf("got %v, want an error that names the file", err)
			}
			if !maps.Equal(before, contents(t, filepath.Dir(path))) {
				t.Fatal("the files changed")
			}
			gaps, err := repair(t, path)
			if (err != nil) != (c.repaired == 0) {
				t.Fatalf("got %+v, %v", gaps, err)
			}
			if err == nil {
				wantN(t, open(t, path), c.repaired)
			}
		})
	}
}

func TestWhatACrashLeavesIsMended(t *testing.T) {
	path, server := counted(t)
	earlier, err := os.ReadFile(path)
	must(t, err)
	_, err = open(t, path).Update(func(tx *store.Tx) error {
		store.Put(tx, "n", 204)
		store.Append(tx, new(string), store.Traces{Name: "late", Text: "the trace"})
		return nil
	})
	must(t, err)
	// The writer died after its commit, and the next one halfway through a record.
	must(t, os.WriteFile(path, earlier, 0o600))
	must(t, os.RemoveAll(filepath.Join(filepath.Dir(path), "traces")))
	edit(t, path+".log", func(content []byte) []byte { return append(content, `{"record":205,"prev`...) })

	wantN(t, open(t, path), 204)
	must(t, storetest.Increment(server, "n"))
	wantN(t, open(t, path), 205)
	if got := contents(t, filepath.Dir(path))["traces/late.txt"]; got != "the trace" {
		t.Errorf("got the trace %q", got)
	}
}

func TestTheIndexIsRebuiltUnderARunningServer(t *testing.T) {
	path, _ := counted(t)
	server := open(t, path)
	must(t, storetest.Increment(server, "n"))
	must(t, os.Remove(path+".index"))
	must(t, storetest.Increment(server, "old"))
	if numbers, err := storetest.Numbers(open(t, path), ""); err != nil || numbers["old"] != 8 || numbers["n"] != 204 {
		t.Errorf("got %v, %v", numbers, err)
	}
}

func TestARunningServerNeverGoesBack(t *testing.T) {
	path, server := counted(t)
	folder, backup := filepath.Dir(path), t.TempDir()
	must(t, os.CopyFS(backup, os.DirFS(folder)))
	must(t, storetest.Increment(server, "n"))
	for _, change := range []func() error{
		func() error { return os.RemoveAll(folder) },
		func() error { return os.Mkdir(folder, 0o700) },
		func() error { return errors.Join(os.RemoveAll(folder), os.CopyFS(folder, os.DirFS(backup))) },
	} {
		must(t, change())
		_, viewing := storetest.Numbers(server, "")
		if err := storetest.Increment(server, "n"); err == nil || !strings.Contains(err.Error(), "had 204 records") || errors.Is(viewing, store.ErrNoState) {
			t.Fatalf("got %v, and to a reader %v", err, viewing)
		}
	}
}

func TestAWriterWhoseLockWasDeletedCommitsNothing(t *testing.T) {
	path, s := counted(t)
	_, err := s.Update(func(tx *store.Tx) error {
		store.Put(tx, "n", 999)
		store.Append(tx, new(string), store.Traces{})
		return errors.Join(os.Remove(path+".lock"), storetest.Increment(open(t, path), "n"))
	})
	if err == nil {
		t.Error("it committed")
	}
	wantN(t, s, 204)
}

func TestAStateThatAnEditorLaidOutAgainStillWorks(t *testing.T) {
	path, s := counted(t)
	edit(t, path, func(content []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(bytes.TrimSpace(content), []byte(", "), []byte(",\r\n"+strings.Repeat(" ", 40)))...)
	})
	must(t, storetest.Increment(s, "n"))
	wantN(t, open(t, path), 204)
}

func TestVerifyFindsAnEditFarBack(t *testing.T) {
	path, s := counted(t)
	if _, err := s.Verify(strings.Repeat("0", 64)); err == nil {
		t.Error("a head from another log was accepted")
	}
	edit(t, path+".log", func(content []byte) []byte { return bytes.Replace(content, []byte(`"n":17,`), []byte(`"n":11,`), 1) })
	if _, err := s.Verify(""); err == nil || !strings.Contains(err.Error(), "record 17") {
		t.Errorf("got %v", err)
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, content := range []string{``, `{}`, `[1]`, `{"entity": "x"}`, `{"name": "app", "violation_counts": {}}`, `{"violation_counts": {"A": -100}}`, `{"continuum_state": 3}`} {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, "other.json"), []byte(content), 0o600))
		err := storetest.Increment(open(t, filepath.Join(folder, "other.json")), "n")
		if files := contents(t, folder); err == nil || len(files) != 2 || files["other.json"] != content {
			t.Errorf("%s: got %v, and the files %q", content, err, files)
		}
	}
}

func TestAHeldLockIsGivenUpOn(t *testing.T) {
	path, _ := counted(t)
	holder := flock.New(path + ".lock")
	must(t, holder.Lock())
	b := backend(t, path)
	b.LockWait = 20 * time.Millisecond
	s := store.New(b)
	if err := storetest.Increment(s, "n"); err == nil || !strings.Contains(err.Error(), "state.json.lock") {
		t.Errorf("got %v", err)
	}
	must(t, holder.Unlock())
	must(t, storetest.Increment(s, "n"))
	wantN(t, s, 204)
}

func TestLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	path, _ := counted(t)
	elsewhere := t.TempDir()
	link := filepath.Join(elsewhere, "link.json")
	must(t, os.Symlink(path, link))
	must(t, os.Symlink(elsewhere, filepath.Join(filepath.Dir(path), "traces")))
	warning, err := open(t, elsewhere+"/missing/../link.json").Update(func(tx *store.Tx) error {
		store.Put(tx, "n", 204)
		store.Append(tx, new(string), store.Traces{Name: "x", Text: "x"})
		return nil
	})
	must(t, err)
	wantN(t, open(t, path), 204)
	if files := contents(t, elsewhere); warning == nil || len(files) != 2 {
		t.Errorf("got the warning %v, and outside the directory %q", warning, files)
	}
	for _, suffix := range []string{"", ".log", ".index", ".lock"} {
		if info, err := os.Stat(path + suffix); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("state.json%s is not private: %v", suffix, err)
		}
	}
}

func TestAnUnhurriedCommitIsSeenAtOnceAndRecordedOnceSynced(t *testing.T) {
	path, s := counted(t)
	recorded := func() string {
		content, err := os.ReadFile(path)
		must(t, err)
		return string(content)
	}
	for n, sync := range []func() error{
		func() error { return storetest.Increment(s, "other") },
		func() error { return storetest.Increment(open(t, path), "other") },
		s.Close,
	} {
		before := recorded()
		for range 2 {
			_, err := s.UpdateWithoutSync(func(tx *store.Tx) error {
				store.Put(tx, "n", n)
				store.Append(tx, new(string), store.Traces{})
				return nil
			})
			must(t, err)
		}
		wantN(t, open(t, path), n)
		if recorded() != before {
			t.Fatal("state.json names a record that a power cut could lose")
		}
		must(t, sync())
		head, err := open(t, path).Verify("")
		must(t, err)
		if !strings.Contains(recorded(), head.Hash) {
			t.Fatalf("state.json is still behind: %s", recorded())
		}
	}
}
