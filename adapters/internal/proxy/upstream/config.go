package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"
	"golang.org/x/net/http/httpguts"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/webclient"
	"continuum/adapters/scrub"
	"continuum/lang"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// MaxServers is how many servers one configuration may hold.
const MaxServers = 64

// A Server is a command to start, or an address to reach. Members that only
// some client understands are ignored.
type Server struct {
	Name     string `json:"-"`
	Type     string `json:"type"`
	Disabled bool   `json:"disabled"`

	Command   string            `json:"command"`
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env"`
	Directory string            `json:"cwd"`

	URL     string            `json:"url"`
	HTTPURL string            `json:"httpUrl"` // Gemini's name for it
	Headers map[string]string `json:"headers"`

	secrets []string // from the environment, as they are written in JSON
}

// ReadConfig reads a file in the mcpServers form, which may have comments.
func ReadConfig(path string) ([]Server, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := lang.Decode(path, source)
	if err != nil {
		return nil, err
	}
	servers, err := parseConfig([]byte(file.Text))
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, scrub.Text(err.Error()))
	}
	return servers, nil
}

func parseConfig(text []byte) (servers []Server, err error) {
	if text, err = hujson.Standardize(text); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var config struct {
		Servers map[string]Server `json:"mcpServers"`
		VSCode  map[string]Server `json:"servers"`
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return nil, mcpwire.FlawOf(err)
	}
	if config.Servers == nil {
		config.Servers = config.VSCode
	}
	validName := regexp.MustCompile(`^[A-Za-z0-9.-]+(_[A-Za-z0-9.-]+)*$`)
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		server := config.Servers[name]
		if server.Disabled {
			continue
		}
		if !validName.MatchString(name) {
			return nil, fmt.Errorf("the name %s becomes part of tools' names; use letters, digits, - and . with single _ between them", plain.Quoted(name))
		}
		server.Name = name
		if err := server.Prepare(); err != nil {
			return nil, fmt.Errorf("the server %s: %w", name, err)
		}
		servers = append(servers, server)
	}
	switch {
	case len(servers) == 0:
		return nil, errors.New(`it has no server; write {"mcpServers": {"NAME": {"command": "…", "args": […]}}}`)
	case len(servers) > MaxServers:
		return nil, fmt.Errorf("it is over the limit of %d servers", MaxServers)
	}
	return servers, nil
}

// Prepare fills in the environment's variables, and checks that the server can be used.
func (s *Server) Prepare() (err error) {
	s.URL = cmp.Or(s.URL, s.HTTPURL)
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New(`give it either "command" or "url"`)
	case s.Type != "" && !english.Among(s.Type, "stdio http streamable-http streamableHttp"):
		return fmt.Errorf(`its type is %s, and the proxy speaks "stdio" and "http", which is Streamable HTTP`, plain.Quoted(s.Type))
	}
	variable := regexp.MustCompile(`\$\{([^{}]*)\}`)
	expand := func(place, text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "env:"), ":-")
			value := os.Getenv(name)
			if value == "" && !hasFallback {
				err = cmp.Or(err, fmt.Errorf("the environment variable %s is not set", plain.Quoted(name)))
			}
			s.noteSecret(place, name, value)
			return cmp.Or(value, fallback)
		})
	}
	s.Command, s.Directory, s.URL = expand("", s.Command), expand("", s.Directory), expand("", s.URL)
	for i, argument := range s.Args {
		s.Args[i] = expand("", argument)
	}
	for name, value := range s.Env {
		s.Env[name] = expand(name, value)
	}
	for name, value := range s.Headers {
		s.Headers[name] = strings.TrimSpace(expand(name, value))
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(s.Headers[name]) {
			err = cmp.Or(err, fmt.Errorf("the header %s has a character that HTTP does not allow", plain.Quoted(name)))
		}
	}
	if err == nil && s.URL != "" {
		_, err = webclient.ParseURL(s.URL)
	}
	return err
}

// noteSecret remembers a credential that the server is given. It may have no
// shape that a search would find, and a server may repeat it in an error.
func (s *Server) noteSecret(place, variable, value string) {
	const shortest = 8
	value = strings.TrimSpace(value)
	isSecret := strings.EqualFold(place, "Authorization") || scrub.Field(place, value) != value || scrub.Field(variable, value) != value
	if quoted := mcpwire.Encode(value); isSecret && len(value) >= shortest {
		s.secrets = append(s.secrets, string(quoted[1:len(quoted)-1]))
	}
}

func (s *Server) withoutSecrets(text []byte) []byte {
	for _, secret := range s.secrets {
		if bytes.Contains(text, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(scrub.MarkerStart+"credential]"))
		}
	}
	return text
}
