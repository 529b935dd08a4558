package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/internal/files"
)

// Progress hears how much of a file has arrived.
type Progress func(file File, received int64)

// Download fetches the files that the cache lacks or holds damaged, and returns
// their directory and the bytes fetched. A file appears only once it is whole and checked.
// progress may be nil.
func (r Repo) Download(ctx context.Context, progress Progress) (folder string, fetched int64, err error) {
	cache, err := cacheFolder()
	if err != nil {
		return "", 0, err
	}
	if progress == nil || switchedOn("HF_HUB_DISABLE_PROGRESS_BARS") {
		progress = func(File, int64) {}
	}
	for _, file := range r.Files {
		n, err := r.install(ctx, cache, file, progress)
		fetched += n
		if err != nil {
			return "", fetched, fmt.Errorf("downloading %s: %w", file.Name, err)
		}
	}
	return r.snapshot(cache), fetched, nil
}

func (r Repo) install(ctx context.Context, cache string, file File, progress Progress) (fetched int64, err error) {
	pointer := filepath.Join(r.snapshot(cache), file.Name)
	if file.isAt(pointer) {
		return 0, nil
	}
	blob := filepath.Join(cache, r.folderName(), "blobs", file.Blob)
	lockPath := filepath.Join(cache, ".locks", r.folderName(), file.Blob+".lock")
	for _, path := range []string{pointer, blob, lockPath} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return 0, err
		}
	}
	lock, err := files.Acquire(ctx, lockPath, files.LockOptions{Create: 0o666})
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	if file.isAt(pointer) { // another process held the lock
		return 0, nil
	}
	if !file.isAt(blob) {
		if err := r.fetchTo(ctx, blob, file, progress); err != nil {
			return 0, err
		}
		fetched = file.Size
	}
	_ = os.Remove(pointer) // if it stays, the next step says so
	if os.Symlink(filepath.Join("..", "..", "blobs", file.Blob), pointer) != nil {
		// Without the right to link, as on most of Windows, the layout has the file itself in the snapshot.
		return fetched, os.Rename(blob, pointer)
	}
	return fetched, nil
}

// fetchTo has one name for its partial file, so killed runs do not pile them up. The caller holds the lock.
func (r Repo) fetchTo(ctx context.Context, blob string, file File, progress Progress) error {
	partial, err := os.Create(blob + ".incomplete")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(r.fetch(ctx, partial, file, progress), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), blob)
}

func (r Repo) fetch(ctx context.Context, to io.Writer, file File, progress Progress) error {
	offline := "HF_HUB_OFFLINE"
	if os.Getenv(offline) == "" {
		offline = "TRANSFORMERS_OFFLINE"
	}
	if switchedOn(offline) {
		return errors.New(offline + " is set; unset it to download")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := patience()
	stalled := time.AfterFunc(patience, func() {
		cancel(fmt.Errorf("the server sent nothing for %v; try again, or raise HF_HUB_DOWNLOAD_TIMEOUT", patience))
	})
	defer stalled.Stop()

	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"/"+r.Name+"/resolve/"+r.Commit+"/"+file.Name, nil)
	if err != nil || request.URL.Host == "" {
		return errors.New("HF_ENDPOINT is not an address such as https://huggingface.co")
	}
	client := http.Client{Transport: signer{request.URL.Host}}
	response, err := client.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w; check the network, HTTPS_PROXY and HF_ENDPOINT", err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s; try again later, and check HF_ENDPOINT and HF_TOKEN", request.URL.Redacted(), response.Status)
	}
	return file.verify(io.TeeReader(response.Body, &meter{Writer: to, heard: func(received int64) {
		stalled.Reset(patience)
		progress(file, min(received, file.Size))
	}}))
}

// A signer adds HF_TOKEN, which a company's mirror may need. Only the hub
// itself gets it, and only over TLS, wherever a redirect leads.
type signer struct{ host string }

func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	token := strings.TrimSpace(os.Getenv("HF_TOKEN"))
	if token != "" && request.URL.Scheme == "https" && request.URL.Host == s.host && !switchedOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// patience is how long a server may be silent.
func patience() time.Duration {
	if seconds, err := strconv.ParseUint(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return time.Minute
}

type meter struct {
	io.Writer
	total int64
	heard func(total int64)
}

func (m *meter) Write(p []byte) (int, error) {
	m.total += int64(len(p))
	m.heard(m.total)
	return m.Writer.Write(p)
}

func (f File) isAt(path string) bool {
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer content.Close()
	return f.verify(content) == nil
}

func (f File) verify(content io.Reader) error {
	hash := sha256.New()
	n, err := io.Copy(hash, io.LimitReader(content, f.Size+1))
	if err != nil {
		return fmt.Errorf("stopped after %d of %d bytes: %w", n, f.Size, err)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != f.SHA256 {
		return fmt.Errorf("what arrived has the checksum %s, not %s, and was discarded; try again, and check any proxy or HF_ENDPOINT", sum, f.SHA256)
	}
	return nil
}
