package decisions

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"continuum/adapters/minilm"
)

var fakeToken = "gh" + "p_" + strings.Repeat("FAKE", 9)

// must is for calls that a test does not expect to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("got %s\nwant %s", g, w)
	}
}

func refused[T any](_ T, err error) func(*testing.T, string) {
	return func(t *testing.T, cause string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

// line writes a revision whose answer is its own name. Members in more come after the others.
func line(id string, rev, second int, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"question":"About %[1]s","answer":"%[1]s%[2]d at %[3]d","rev":%[2]d,"ts":"2030-01-01T00:%02[4]d:%02[5]d.000Z"%[6]s}`,
		id, rev, second, second/60, second%60, strings.Join(slices.Insert(more, 0, ""), ","))
}

func put(m *Memory, name, text string) {
	path := filepath.Join(m.root, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(text), 0o600))
}

func contents(m *Memory, name string) string {
	return string(must(os.ReadFile(filepath.Join(m.root, name))))
}

// memoryOf has no model.
func memoryOf(t *testing.T, lines ...string) *Memory {
	m := Open(t.TempDir(), Options{})
	if len(lines) > 0 {
		put(m, JournalPath, strings.Join(lines, "\n")+"\n")
	}
	return m
}

// again is the same memory, as another process sees it.
func again(m *Memory) *Memory { return Open(m.root, m.Options) }

func answers(m *Memory) (all []string) {
	for _, d := range must(m.List(Selection{Limit: new(MaxPage)})).Decisions {
		all = append(all, d.Answer)
	}
	slices.Sort(all)
	return all
}

func notices(m *Memory) string { return strings.Join(must(m.List(Selection{})).Notices, "\n") }

func found(m *Memory, q Query) (ids []string) {
	for _, match := range must(m.Search(q)).Results {
		ids = append(ids, match.ID)
	}
	return ids
}

// A dial embeds a text that ends in "~0.7" at that cosine from one that ends in
// "~1", and any other text at right angles to both.
type dial struct{ embedded int }

func (d *dial) Embed(texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		vector, own := make([]float32, minilm.Dimensions), 1+termOf(0, text)%(minilm.Dimensions-1)
		_, setting, _ := strings.Cut(text, "~")
		cosine, _ := strconv.ParseFloat(setting, 64)
		vector[0], vector[own] = float32(cosine), float32(math.Sqrt(1-cosine*cosine))
		vectors = append(vectors, vector)
	}
	d.embedded += len(texts)
	return vectors, nil
}
