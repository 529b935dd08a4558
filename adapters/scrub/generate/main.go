// Generate turns the betterleaks rule set into the static tables of package
// scrub. It is a module of its own, so that its needs stay out of the product.
package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const (
	module   = "github.com/betterleaks/betterleaks@v1.10.1"
	checksum = "h1:w7AL/I3ygUzxoPTvTniTtMMWDAnZRTrIiBebc/L+E2o="

	gramMultiplier = 0x9E3779B1
	gramBits       = 15
)

// A source is a rule as betterleaks writes it.
type source struct {
	ID, Regex, Path string
	Keywords        []string
	SkipReport      bool // a part of a credential that is not secret
}

// ours come after the rule set's, and replace any of the same id. Several are
// looser than their vendor's format, to catch tokens that were cut short.
var ours = []source{
	{ID: "anthropic-token", Regex: `sk-ant-[\w-]{20,}`},
	{ID: "aws-access-token", Regex: `\b(?:A3T[A-Z0-9]|AKIA|ASIA|ABIA|ACCA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|ASCA)[A-Z0-9]{16}\b`},
	{ID: "aws-amazon-bedrock-api-key-short-lived", Regex: `bedrock-api-key-[A-Za-z0-9+/=]{28,}`},
	{ID: "discord-webhook-url", Regex: `discord(?:app)?\.com/api/webhooks/\d{10,25}/[\w-]{40,}`},
	{ID: "github-fine-grained-pat", Regex: `github_pat_\w{20,}`},
	{ID: "github-token", Regex: `gh[pousr]_[A-Za-z0-9]{20,}`},
	{ID: "google-api-key", Regex: `\bAIza[\w-]{20,}`},
	{ID: "google-oauth-client-secret", Regex: `GOCSPX-[\w-]{20,}`},
	{ID: "google-oauth-token", Regex: `\bya29\.[\w.-]{30,}`},
	{ID: "jwt", Regex: `\beyJ[\w-]{10,}={0,2}\.[\w-]{10,}={0,2}\.[\w-]*`},
	{ID: "mailgun-api-key", Regex: `\bkey-[A-Za-z0-9]{32}\b`},
	{ID: "moltbook-api-key", Regex: `\bmoltbook_[A-Za-z0-9]{20,}`},
	{ID: "moltbook-developer-key", Regex: `\bmoltdev_[\w-]{20,}`},
	{ID: "moltbook-secret-key", Regex: `\bmoltbook_sk_[\w-]{20,}`},
	{ID: "nvidia-api-key", Regex: `nvapi-[\w-]{20,}`},
	{ID: "openai-api-key", Regex: `\bsk-[\w-]{20,}`},
	{ID: "perplexity-api-key", Regex: `pplx-[A-Za-z0-9]{20,}`},
	{ID: "sendgrid-api-token", Regex: `\bSG\.[\w-]{20,}(?:\.[\w-]{16,})?`},
	{ID: "slack-token", Regex: `xox[baprso]-[A-Za-z0-9-]{20,}`},
	{ID: "slack-webhook-url", Regex: `hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9+/]{30,}`},
	{ID: "stripe-restricted-key", Regex: `\brk_[A-Za-z0-9]{20,}`},
	{ID: "tailscale-api-key", Regex: `tskey-(?:api|auth|client)-[\w-]{20,}`},
	{ID: "telegram-bot-token", Regex: `[0-9]{8}:AA[\w-]{33}\b`},
	{ID: "twilio-api-key", Regex: `\b(?:SK|AC)[0-9a-f]{32}\b`},
	{ID: "vault-service-token", Regex: `\bhvs\.[\w-]{24,}`},
}

// unwanted rules find what is public, or what scrub finds by its structure.
var unwanted = regexp.MustCompile(`^(curl-|generic-|private-key|gcp-service-account|gcp-application-default|sidekiq-|gitlab-incoming-mail-address)|connection-string|public-key`)

// nearName marks a rule that takes any value of some length near a vendor's
// name. Such a rule would take commit hashes, so only the name is kept.
var nearName = regexp.MustCompile(`:\{1,3\}=|\{0,\d+\}\?`)

// commonWords are vendors' names that say nothing in a name such as new_key.
var commonWords = []string{"box", "checkout", "cursor", "defined", "monday", "new", "weights"}

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	folder, err := download()
	if err != nil {
		return err
	}
	var config struct{ Rules []source }
	if _, err := toml.DecodeFile(filepath.Join(folder, "config", "betterleaks.toml"), &config); err != nil {
		return err
	}
	code, err := format.Source(render(choose(config.Rules)))
	if err != nil {
		return err
	}
	licence, err := os.ReadFile(filepath.Join(folder, "LICENSE"))
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile("../rules_generated.go", code, 0o644), os.WriteFile("../LICENSE-betterleaks", licence, 0o644))
}

func download() (folder string, err error) {
	text, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w: %s", module, err, text)
	}
	var got struct{ Dir, Sum string }
	if err := json.Unmarshal(text, &got); err != nil {
		return "", err
	}
	if got.Sum != checksum {
		return "", fmt.Errorf("%s has checksum %s, not %s", module, got.Sum, checksum)
	}
	return got.Dir, nil
}

func choose(sources []source) (shapes []shape, vendors []string) {
	for i := range sources {
		sources[i].ID, _, _ = strings.Cut(sources[i].ID, ".")
	}
	sources = slices.DeleteFunc(sources, func(s source) bool {
		replaced := slices.ContainsFunc(ours, func(own source) bool { return own.ID == s.ID })
		return replaced || s.SkipReport || s.Path != "" || unwanted.MatchString(s.ID)
	})
	for _, s := range append(sources, ours...) {
		if nearName.MatchString(s.Regex) {
			if vendor, _, _ := strings.Cut(s.ID, "-"); !slices.Contains(commonWords, vendor) {
				vendors = append(vendors, vendor)
			}
		} else if shape, err := shapeOf(s); err != nil {
			log.Printf("left out %s: %v", s.ID, err)
		} else {
			shapes = append(shapes, shape)
		}
	}
	slices.Sort(vendors)
	return shapes, slices.Compact(vendors)
}

func render(shapes []shape, vendors []string) []byte {
	type entry struct {
		keyword
		rule int
	}
	var (
		out     bytes.Buffer
		entries []entry
		grams   [1 << gramBits / 64]uint64
	)
	fmt.Fprintf(&out, "// Code generated by ./generate. DO NOT EDIT.\n\n// Most rules are derived from %s,\n// under the MIT licence in LICENSE-betterleaks.\n\npackage scrub\n\n", module)
	fmt.Fprintf(&out, "const gramMultiplier, gramBits = %#x, %d\n\n", gramMultiplier, gramBits)
	fmt.Fprintf(&out, "const vendors = %q\n\nvar rules = [...]rule{\n", " "+strings.Join(vendors, " ")+" ")
	for i, s := range shapes {
		fmt.Fprintf(&out, "{%q, %#q, %d, %d, %d, %t, %t, byteSet{%#x, %#x}, byteSet{%#x, %#x}},\n",
			s.id, s.pattern, s.lead, s.shortest, s.longest, s.startsWord, s.endsWord, s.alphabet[0], s.alphabet[1], s.tail[0], s.tail[1])
		for _, k := range s.keywords {
			entries = append(entries, entry{k, i})
			for _, gram := range gramsOf(k.text) {
				hash := (binary.LittleEndian.Uint32([]byte(gram)) | 0x20202020) * gramMultiplier >> (32 - gramBits)
				grams[hash/64] |= 1 << (hash % 64)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(headOf(a.text), headOf(b.text)) })
	out.WriteString("}\n\nvar keywords = [...]keyword{\n")
	for _, e := range entries {
		fmt.Fprintf(&out, "{%#x, %d, %t, %q},\n", headOf(e.text), e.rule, e.anyCase, e.text)
	}
	out.WriteString("}\n\nvar grams = [...]uint64{")
	for i, word := range grams {
		if i%8 == 0 {
			out.WriteByte('\n')
		}
		fmt.Fprintf(&out, "%#x,", word)
	}
	out.WriteString("\n}\n")
	return out.Bytes()
}

func headOf(text string) uint32 {
	return binary.LittleEndian.Uint32([]byte(text[:shortestKeyword]+"\x00")) | 0x202020
}

// gramsOf gives each run of four bytes that a keyword can start.
func gramsOf(text string) (grams []string) {
	if len(text) > shortestKeyword {
		return []string{text[:4]}
	}
	for c := byte('!'); c <= '~'; c++ {
		grams = append(grams, text+string(c))
	}
	return grams
}
