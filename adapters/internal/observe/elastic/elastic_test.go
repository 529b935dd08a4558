package elastic

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestHashIsThatOfV02(t *testing.T) {
	if got := must(mappingHash(jsontext.Value(`{"governed-index":{"mappings":{}}}`))); got != "d27518ce0e5186dd5dde9ef55922a2d0" {
		t.Errorf("an empty index has the hash %s", got)
	}
	// Each right side is what Python 3 prints.
	for text, want := range map[string]string{
		`{"b":[1,true,null],"a":{},"B":[]}`:                `{"B": [], "a": {}, "b": [1, true, null]}`,
		`"é😀\u007f\n\/<\"\\\u0001"`:                        `"\u00e9\ud83d\ude00\u007f\n/<\"\\\u0001"`,
		`{"😀":1,"\uffff":2}`:                               `{"\uffff": 2, "\ud83d\ude00": 1}`,
		`[100.0,1.0E10,1.0E16,1.0E-5,0.0001,-0,-0.0,1.50]`: `[100.0, 10000000000.0, 1e+16, 1e-05, 0.0001, 0, -0.0, 1.5]`,
		`12345678901234567890123`:                          `12345678901234567890123`,
	} {
		if got := must(canonical(jsontext.Value(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if _, err := canonical(jsontext.Value(strings.Repeat("[", 300) + strings.Repeat("]", 300))); err == nil {
		t.Error("deep nesting was taken")
	}
}

func TestDriftNamesTheFields(t *testing.T) {
	old := must(readSchema(jsontext.Value(`{"properties":{"sku":{"type":"keyword"},"price":{"type":"float"},"properties":{"properties":{"type":{"type":"long"}}},
		"name":{"type":"text","analyzer":"english","fields":{"raw":{"type":"keyword"}}}}}`)))
	now := must(readSchema(jsontext.Value(`{"dynamic":"strict","runtime":{"sku":{"type":"long"}},"properties":{"sku":{"type":"keyword"},"price":{"type":"keyword"},
		"properties":{"type":"nested","properties":{"type":{"type":"long"},"fields":{"type":"ip"}}},"name":{"type":"text"}}}`)))
	d := now.since(old)
	want := "removed name.raw; retyped price (float to keyword), properties (object to nested); added properties.fields, sku (runtime); changed name (analyzer), the mapping's dynamic"
	if d.Intact || d.Words != want || !slices.Equal(d.Retyped, []string{"price", "properties"}) {
		t.Errorf("got %+v", d)
	}
	if d := old.since(old); !d.Intact || d.Words != "" {
		t.Errorf("a mapping differs from itself: %+v", d)
	}
}

// cluster stands for a server that holds the index of the sample baseline.
func cluster(authorisation string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := map[string]string{
			"/es/products":                 `{"products":{"aliases":{"live":{}},"mappings":{"properties":{"price":{"type":"float"}}}}}`,
			"/es/_cluster/health/products": `{"indices":{"products":{"status":"green","active_shards":1}}}`,
			"/es/_cat/indices/products":    `[{"index":"products","status":"open"}]`,
		}[r.URL.Path]
		if r.Header.Get("Authorization") != authorisation || r.Method != http.MethodGet {
			w.WriteHeader(http.StatusUnauthorized)
			reply = `{"error":{"type":"security_exception","reason":"not ` + r.Header.Get("Authorization") + `"}}`
		}
		_, _ = io.WriteString(w, reply)
	}
}

func savePEM(t *testing.T, kind string, der []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTLSAndCredentialsComeFromTheEnvironment(t *testing.T) {
	const secret = "hunter" + "2"
	encoded := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	own := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate := []string{
		"CLIENT_CERT", savePEM(t, "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, own, own, key.Public(), key))),
		"CLIENT_KEY", savePEM(t, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
	}
	for name, c := range map[string]struct {
		takes, refusal string
		variables      []string
	}{
		"an API key":            {"ApiKey " + encoded, "", []string{"API_KEY", encoded + "\n"}},
		"an id and a key":       {"ApiKey " + encoded, "", []string{"API_KEY", "me:" + secret}},
		"basic":                 {"Basic " + encoded, "", []string{"USERNAME", "me", "PASSWORD", secret}},
		"a client certificate":  {"", "", certificate},
		"a wrong key":           {"ApiKey other", "401 Unauthorized; set TEST_API_KEY", []string{"API_KEY", encoded}},
		"half a login":          {"", "set both", []string{"PASSWORD", secret}},
		"two logins":            {"", "unset one", []string{"USERNAME", "me", "API_KEY", secret}},
		"an unknown authority":  {"", "set TEST_CA_CERT", []string{"CA_CERT", ""}},
		"a secret for the path": {"", "must be the path", []string{"CA_CERT", secret}},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(cluster(c.takes))
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			if name == "a client certificate" {
				server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
			}
			server.StartTLS()
			defer server.Close()
			t.Setenv("ES_API_KEY", "for another cluster")
			t.Setenv("TEST_CA_CERT", savePEM(t, "CERTIFICATE", server.Certificate().Raw))
			for pair := range slices.Chunk(c.variables, 2) {
				t.Setenv("TEST_"+pair[0], pair[1])
			}
			documents, err := Target{must(url.Parse(server.URL + "/es/")), "products", "testdata/baseline.json", "TEST"}.Observe(t.Context())
			if c.refusal == "" && (err != nil || !strings.Contains(string(documents[0]), `"schema_intact":true`)) {
				t.Errorf("got %s, %v", documents, err)
			}
			if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), encoded)) {
				t.Errorf("got %v, want %s", err, c.refusal)
			}
		})
	}
}

func TestWhatIsNotABaselineIsRefusedAndLeftAlone(t *testing.T) {
	sample := string(must(os.ReadFile("testdata/baseline.json")))
	for text, want := range map[string]string{
		`{"name":"mine"}`: "is not a baseline",
		"{\n\"a\":1,}":    ":2: the baseline is not plain JSON",
		strings.Replace(sample, `"version": 1`, `"version": 2`, 1): "upgrade Continuum",
		strings.Replace(sample, "products", "orders", 1):           `is the baseline of "orders"`,
	} {
		path := filepath.Join(t.TempDir(), "baseline.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Target{Index: "products", Baseline: path}.Bootstrap(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || string(must(os.ReadFile(path))) != text {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzDrift(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"text","fields":{"raw":{"type":"keyword"}}}},"_meta":[1.5,"é"]}`, `{"runtime":{"a":{"type":"long"}},"properties":{"a":{}}}`)
	f.Add(`{"properties":{"a":null}}`, `null`)
	f.Fuzz(func(t *testing.T, before, after string) {
		old, err := readSchema(jsontext.Value(before))
		now, failed := readSchema(jsontext.Value(after))
		if err != nil || failed != nil {
			return
		}
		if again := must(readSchema(jsontext.Value(old.text))); !again.since(old).Intact {
			t.Errorf("%s drifts from itself", old.text)
		}
		if d, back := now.since(old), old.since(now); d.Intact == (d.Words != "") || !slices.Equal(d.Added, back.Removed) {
			t.Errorf("got %+v, and the other way %+v", d, back)
		}
	})
}

func TestABusyServerlessClusterIsObservedThroughDateMath(t *testing.T) {
	const index = "<logs-{now/d}>"
	var busy atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case busy.Swap(false):
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.HasPrefix(r.URL.Path, "/_cluster"):
			w.WriteHeader(http.StatusGone)
		case strings.HasPrefix(r.URL.Path, "/_cat"):
			fmt.Fprint(w, `[{"index": "logs-1", "status": "open", "health": "yellow"}]`)
		case strings.HasPrefix(r.RequestURI, "/"+url.PathEscape(index)):
			fmt.Fprint(w, `{"logs-1": {"mappings": {}}}`)
		}
	}))
	defer server.Close()
	target := Target{URL: must(url.Parse(server.URL)), Index: index, Baseline: filepath.Join(t.TempDir(), "baseline.json")}
	must(target.Bootstrap(t.Context()))
	busy.Store(true)
	got := string(bytes.Join(must(target.Observe(t.Context())), nil))
	if !strings.Contains(got, `"serverless":true,"health":"yellow"`) || !strings.Contains(got, `"shards_synced":false`) || strings.Contains(got, "active_shards") {
		t.Errorf("got %s", got)
	}
}
