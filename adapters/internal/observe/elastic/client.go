package elastic

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/webclient"
	"continuum/lang/plain"
)

// A client reads from one cluster. It never writes.
type client struct {
	request webclient.Request
	prefix  string
}

func (c *client) variable(name string) string {
	return strings.TrimRight(os.Getenv(c.prefix+name), "\r\n")
}

func (t Target) connect() (*client, error) {
	c := &client{webclient.Request{URL: t.URL, TLS: new(tls.Config)}, strings.TrimSuffix(cmp.Or(t.Variables, "ES"), "_") + "_"}
	if t.Index == "" || strings.Trim(t.Index, ".") == "" || t.Index[0] == '_' && t.Index != "_all" || strings.ContainsAny(withoutDateMath(t.Index), "/ ") {
		return nil, fmt.Errorf("%s is not an index, an alias or a pattern; write one like products or logs-*, or several with commas and no spaces", plain.Quoted(t.Index))
	}
	return c, errors.Join(c.authorise(), c.trust())
}

func (c *client) authorise() error {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	switch key, user, password := c.variable("API_KEY"), c.variable("USERNAME"), c.variable("PASSWORD"); {
	case c.request.URL.User != nil: // the address has its own
	case key != "" && user != "":
		return fmt.Errorf("%sAPI_KEY and %[1]sUSERNAME are both set; unset one", c.prefix)
	case strings.Contains(key, ":"): // its id and key, not yet encoded
		c.request.Headers = map[string]string{"Authorization": "ApiKey " + encode(key)}
	case key != "":
		c.request.Headers = map[string]string{"Authorization": "ApiKey " + strings.TrimPrefix(key, "ApiKey ")}
	case (user == "") != (password == ""):
		return fmt.Errorf("only one of %sUSERNAME and %[1]sPASSWORD is set; set both", c.prefix)
	case user != "":
		c.request.Headers = map[string]string{"Authorization": "Basic " + encode(user+":"+password)}
	}
	return nil
}

// trust builds the TLS configuration. Its errors never show a path, since the variable may hold a key by mistake.
func (c *client) trust() error {
	if path := c.variable("CA_CERT"); path != "" {
		c.request.TLS.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(path); err != nil || !c.request.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%sCA_CERT must be the path of a PEM certificate that can be read", c.prefix)
		}
	}
	if certificate, key := c.variable("CLIENT_CERT"), c.variable("CLIENT_KEY"); certificate+key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return fmt.Errorf("%sCLIENT_CERT and %[1]sCLIENT_KEY must be the paths of a PEM certificate and its key", c.prefix)
		}
		c.request.TLS.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// withoutDateMath drops each <logs-{now/d}>, in which a slash is no separator.
func withoutDateMath(index string) string {
	return regexp.MustCompile(`<[^<>]*>`).ReplaceAllString(index, "")
}

var (
	errNoIndex    = errors.New("there is no such index")
	errNotOffered = errors.New("the cluster does not offer this call")
)

func get[T any](ctx context.Context, c *client, query string, path ...string) (v T, err error) {
	request := c.request
	for i, part := range path {
		path[i] = url.PathEscape(part)
	}
	request.URL = c.request.URL.JoinPath(path...)
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+query, "&")
	reply, err := request.DoPatiently(ctx)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return v, fmt.Errorf("%w; set %sCA_CERT to the cluster's CA certificate", err, c.prefix)
	} else if err != nil {
		return v, err
	}
	if err := reply.Refusal(); err != nil {
		return v, c.explain(err, reply)
	}
	if json.Unmarshal(reply.Body, &v) != nil {
		return v, fmt.Errorf("%s did not answer as Elasticsearch or OpenSearch does; give the cluster's address, not a dashboard's", request.URL.Host)
	}
	return v, nil
}

func (c *client) explain(refusal error, reply *webclient.Reply) error {
	var body struct {
		Error struct {
			Type   string `json:"type"`
			Reason string `json:"reason"`
			Index  string `json:"index"`
		} `json:"error"`
	}
	_ = json.Unmarshal(reply.Body, &body) // a proxy's page explains nothing
	switch {
	case reply.Status == http.StatusUnauthorized:
		return fmt.Errorf("%w; set %sAPI_KEY, or %[2]sUSERNAME and %[2]sPASSWORD, to credentials that it takes", refusal, c.prefix)
	case reply.Status == http.StatusForbidden:
		return fmt.Errorf("%w; the user needs monitor on the cluster, and monitor and view_index_metadata on the indices", refusal)
	case reply.Status == http.StatusGone:
		return fmt.Errorf("%w: %w", refusal, errNotOffered)
	case body.Error.Type == "index_not_found_exception":
		return fmt.Errorf("%s: %w", plain.Quoted(body.Error.Index), errNoIndex)
	case body.Error.Type != "":
		return fmt.Errorf("%w: %s: %s", refusal, body.Error.Type, body.Error.Reason)
	}
	return refusal
}
