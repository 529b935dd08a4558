package minilm

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
)

// emptyCache moves the user's cache directory, and returns the path of the wordings there.
func emptyCache(t *testing.T) string {
	home := t.TempDir()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, home)
	}
	folder, err := os.UserCacheDir()
	check(t, err)
	return filepath.Join(folder, "continuum", wordingsFile)
}

func modelAndCache(t *testing.T) (*Model, string) {
	m := installed(t)
	t.Setenv(FolderVariable, m.Folder())
	return m, emptyCache(t)
}

func TestWordingsAreEmbeddedOnceAndSentencesAreNotKept(t *testing.T) {
	m, path := modelAndCache(t)
	texts := numbered(20)
	want := must(t, NewEmbedder().Embed, texts...)
	if _, err := os.Stat(filepath.Dir(path)); err == nil {
		t.Fatal("Embed made a cache")
	}
	must(t, NewEmbedder().EmbedWordings, texts[5:15]...)
	if !same(must(t, NewEmbedder().EmbedWordings, texts...), want) {
		t.Error("a partly filled cache gave other vectors")
	}
	m.weights = nil // so that embedding anything fails
	if !same(must(t, m.embedWordings, texts...), want) {
		t.Error("a full cache gave other vectors")
	}
	for _, private := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(private)
		check(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", private, info.Mode())
		}
	}
}

func TestABadCacheChangesNoResult(t *testing.T) {
	m, path := modelAndCache(t)
	texts := numbered(4)
	want := must(t, m.Embed, texts...)
	other := filepath.Join(t.TempDir(), "precious")
	check(t, os.WriteFile(other, []byte("mine"), 0o600))
	for name, damage := range map[string]func(){
		"cut short":   func() { check(t, os.Truncate(path, slotCount*slotBytes/2+7)) },
		"a directory": func() { check(t, os.Remove(path)); check(t, os.Mkdir(path, 0o700)) },
		"a link":      func() { check(t, os.Remove(path)); check(t, os.Symlink(other, path)) },
		"a flipped bit": func() {
			content, key := read(t, path), m.key(texts[1])
			at := bytes.Index(content, key[:]) + len(key)
			patch(t, path, int64(at), []byte{content[at] ^ 1})
		},
	} {
		check(t, os.RemoveAll(path))
		must(t, m.embedWordings, texts...)
		damage()
		if !same(must(t, m.embedWordings, texts...), want) || string(read(t, other)) != "mine" {
			t.Errorf("%s: the result or another file changed", name)
		}
	}
}

func TestACrowdedCacheStaysBoundedAndRight(t *testing.T) {
	path := emptyCache(t)
	entry := func(i int) (wordingKey, []float32) {
		vector := make([]float32, Dimensions)
		vector[i%Dimensions] = 1
		key := sha256.Sum256(fmt.Append(nil, i))
		key[0], key[1] = 0xff-key[0]%64, 0xff // all near the end of the table
		return key, vector
	}
	var writers sync.WaitGroup
	for seed := range uint64(4) {
		cache, err := openWordings()
		check(t, err)
		writers.Go(func() {
			defer cache.file.Close()
			r, got, hits := rand.New(rand.NewPCG(seed, 0)), make([]float32, Dimensions), 0
			for range 1000 {
				if key, want := entry(r.IntN(300)); !cache.load(key, got) {
					cache.store(key, want)
				} else {
					hits++
					if !slices.Equal(got, want) {
						t.Error("a key gave another's vector")
					}
				}
			}
			if hits == 0 {
				t.Error("nothing was kept")
			}
		})
	}
	writers.Wait()
	if size := len(read(t, path)); size > slotCount*slotBytes {
		t.Errorf("the cache grew to %d bytes", size)
	}
}
