package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"continuum/adapters/govern"
	"continuum/adapters/internal/files"
	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/plain"
)

// Limits of the cache of compiled policies. The bytes are of source, with includes.
const (
	maxCachedPolicies = 64
	maxCachedBytes    = lang.MaxSourceBytes
	// Compiling takes many times a source's size in memory, so few run at once.
	maxCompiling = 2
)

// A Source is a policy as a caller sends it.
type Source struct {
	Text string `json:"source"`
	Type string `json:"source_type"` // "pi" if empty

	path string // under the root, if the text is a file's; its includes are beside it
}

// fileName returns the name that the source is compiled under, which says what language it is in.
func (s Source) fileName() (string, error) {
	name := cmp.Or(s.path, "source")
	switch cmp.Or(s.Type, "pi") {
	case "pi":
		return strings.TrimSuffix(name, ".rift"), nil
	case "rift":
		return strings.TrimSuffix(name, ".rift") + ".rift", nil
	}
	return "", fmt.Errorf(`source_type is "pi" or "rift", and not %s`, plain.Quoted(s.Type))
}

// asTyped leaves out what changes when a file's text is read and sent on.
func asTyped(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
}

// Policy returns the policy that a caller is judged by: the pinned one, if any.
func (w *Workspace) Policy(source Source) (*govern.Policy, error) {
	if w.pinnedPolicy != nil && source.Text != "" {
		if asTyped(source.Text) != w.pinnedText {
			return nil, errors.New("this server has a policy of its own, and source is another; leave source out")
		}
		source.Text = ""
	}
	return w.Compile(source)
}

// Compile compiles any source, with includes from under the root. With no text
// it returns the pinned policy. To judge a caller, use Policy.
func (w *Workspace) Compile(source Source) (*govern.Policy, error) {
	name, err := source.fileName()
	switch {
	case err != nil:
		return nil, err
	case source.Text == "" && w.pinnedPolicy != nil:
		return w.pinnedPolicy, nil
	case source.Text == "":
		return nil, errors.New("source is missing; send the text of the policy")
	case !strings.ContainsAny(source.Text, "{\n") && (strings.HasSuffix(source.Text, ".pi") || strings.HasSuffix(source.Text, ".rift")):
		return nil, errors.New("source is the text of a policy, and this looks like the name of its file")
	}
	if policy := w.policies.current(source); policy != nil {
		return policy, nil
	}
	w.policies.compiling <- struct{}{}
	defer func() { <-w.policies.compiling }()
	if policy := w.policies.current(source); policy != nil {
		return policy, nil // compiled during the wait
	}
	read := &includes{root: w.root, contents: map[string][]byte{}}
	policy, err := service.Load(name, service.LoadOptions{Source: []byte(source.Text), Files: read, Citer: w.citer})
	if err != nil {
		return nil, err
	}
	w.policies.add(source, &cachedPolicy{policy, read})
	return policy, nil
}

// includes opens files under a root, and remembers what they held.
type includes struct {
	root     *os.Root
	contents map[string][]byte
	size     int
}

func (in *includes) Open(name string) (fs.File, error) {
	content, info, err := files.ReadRegular(in.root, name, lang.MaxSourceBytes)
	if err != nil {
		return nil, err
	}
	in.contents[name], in.size = content, in.size+len(content)
	return includedFile{bytes.NewReader(content), info}, nil
}

// unchanged compares contents: a file's size and time can outlast an edit.
func (in *includes) unchanged() bool {
	for name, was := range in.contents {
		if now, _, err := files.ReadRegular(in.root, name, lang.MaxSourceBytes); err != nil || !bytes.Equal(now, was) {
			return false
		}
	}
	return true
}

type includedFile struct {
	io.Reader
	info fs.FileInfo
}

func (f includedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (includedFile) Close() error                 { return nil }

type cachedPolicy struct {
	policy   *govern.Policy
	includes *includes
}

// A policyCache keeps the policies that were used last.
type policyCache struct {
	compiling chan struct{} // a slot for each compilation

	mutex   sync.Mutex
	entries *simplelru.LRU[Source, *cachedPolicy]
	size    int
}

func newPolicyCache() *policyCache {
	c := &policyCache{compiling: make(chan struct{}, maxCompiling)}
	c.entries, _ = simplelru.NewLRU(maxCachedPolicies, func(source Source, evicted *cachedPolicy) {
		c.size -= len(source.Text) + evicted.includes.size
	})
	return c
}

// current returns nil unless the policy is cached, and its includes are as they were.
func (c *policyCache) current(source Source) *govern.Policy {
	c.mutex.Lock()
	entry, found := c.entries.Get(source)
	c.mutex.Unlock()
	if !found || !entry.includes.unchanged() {
		return nil
	}
	return entry.policy
}

func (c *policyCache) add(source Source, entry *cachedPolicy) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Remove(source)
	c.entries.Add(source, entry)
	for c.size += len(source.Text) + entry.includes.size; c.size > maxCachedBytes; {
		c.entries.RemoveOldest()
	}
}
