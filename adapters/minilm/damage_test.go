package minilm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nlpodyssey/safetensors"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// namedCopy copies the installed model to a directory that CONTINUUM_MODEL names.
func namedCopy(t *testing.T) string {
	from, folder := installed(t).Folder(), t.TempDir()
	for _, name := range []string{weightsFile, tokenizerFile} {
		check(t, os.WriteFile(filepath.Join(folder, name), read(t, filepath.Join(from, name)), 0o600))
	}
	t.Setenv(FolderVariable, folder)
	return folder
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

// patch overwrites part of a file, and returns what was there.
func patch(t *testing.T, path string, offset int64, content []byte) []byte {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	old := make([]byte, len(content))
	_, readErr := file.ReadAt(old, offset)
	_, writeErr := file.WriteAt(content, offset)
	check(t, errors.Join(readErr, writeErr, file.Close()))
	return old
}

func expectFault(t *testing.T, err, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "continuum model download") {
		t.Errorf("got %v; want %q, naming %q and the mend", err, kind, cause)
	}
}

func expectRefusal(t *testing.T, kind error, cause string) {
	t.Helper()
	_, err := Open()
	expectFault(t, err, kind, cause)
}

func TestAMissingModelSaysWhereItWasSought(t *testing.T) {
	folder := t.TempDir()
	t.Setenv(FolderVariable, "")
	t.Setenv("HF_HUB_CACHE", folder)
	expectRefusal(t, ErrNoModel, folder)

	file := filepath.Join(folder, weightsFile)
	check(t, os.WriteFile(file, nil, 0o600))
	for named, cause := range map[string]string{folder: "no " + tokenizerFile, file: "not a directory", folder + "x": FolderVariable} {
		t.Setenv(FolderVariable, named)
		expectRefusal(t, ErrNoModel, cause)
	}
}

func TestDamagedWeightsAreRefused(t *testing.T) {
	path := filepath.Join(namedCopy(t), weightsFile)
	float := func(v float64) []byte { return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v))) }
	for name, damage := range map[string]struct {
		offset  int64
		content []byte
	}{
		"a NaN in a rare word":     {47_000_000, float(math.NaN())},
		"a plausible wrong weight": {60_000_000, float(0.01)},
		"a page of zeros":          {89_000_000, make([]byte, 4096)},
		"the header's length":      {0, bytes.Repeat([]byte{0xff}, 8)},
		"the header":               {200, []byte("}}}}")},
	} {
		t.Run(name, func(t *testing.T) {
			defer patch(t, path, damage.offset, patch(t, path, damage.offset, damage.content))
			expectRefusal(t, ErrDamaged, weightsFile)
		})
	}
	for _, size := range []int64{90_868_375, 50_000_000, 100, 3, 0} {
		check(t, os.Truncate(path, size))
		expectRefusal(t, ErrDamaged, "not a whole safetensors file")
	}
}

func TestADamagedVocabularyIsRefused(t *testing.T) {
	path := filepath.Join(namedCopy(t), tokenizerFile)
	sound := string(read(t, path))
	for _, content := range []string{"", "{}", sound[:len(sound)/2], strings.Replace(sound, `"project"`, `"prnject"`, 1)} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		expectRefusal(t, ErrDamaged, tokenizerFile)
	}
}

func TestAModelSavedAgainIsAccepted(t *testing.T) {
	want := must(t, installed(t).Embed, "hello")
	path := filepath.Join(namedCopy(t), weightsFile)
	tensors, err := safetensors.Deserialize(read(t, path))
	check(t, err)
	kept := map[string]safetensors.TensorView{}
	for _, tensor := range tensors.Tensors() {
		kept[tensor.Name] = tensor.TensorView
	}
	delete(kept, "embeddings.position_ids")
	content, err := safetensors.Serialize(kept, nil)
	check(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
	if !same(must(t, NewEmbedder().Embed, "hello"), want) {
		t.Error("the copy gave another vector")
	}
}

func TestAFileThatChangesInUseIsAnErrorUntilMended(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file be cut short")
	}
	path := filepath.Join(namedCopy(t), weightsFile)
	sound := read(t, path)
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	m, lazy := installed(t), NewEmbedder()
	want := must(t, lazy.Embed, "hello")
	for _, damage := range []func(){
		func() { patch(t, path, 60_000_000, make([]byte, 4)) },
		func() { check(t, os.Truncate(path, 60_000_000)) },
		func() { check(t, os.Truncate(path, 0)) },
	} {
		damage()
		for _, texts := range [][]string{{"hello"}, numbered(40)} {
			_, err := m.Embed(texts)
			expectFault(t, err, ErrDamaged, "changed while it was in use")
			_, err = lazy.Embed(texts)
			expectFault(t, err, ErrDamaged, weightsFile)
		}
	}
	check(t, os.WriteFile(path, sound, 0o600))
	if !same(must(t, lazy.Embed, "hello"), want) {
		t.Error("the mended model gave another vector")
	}
}
