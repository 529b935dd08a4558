package postgres

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Display returns a URL without its password, or any option that could hold
// one. Where the password's extent is in doubt, only the scheme is left.
func Display(url string) string {
	_, shown, err := readURL(url)
	if err != nil {
		return "postgres://..."
	}
	return shown
}

// readURL returns a URL as the driver takes it, and as it may be shown. It
// refuses one in which part of a password could pass for a host or a database.
func readURL(url string) (whole, shown string, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(url), "://")
	scheme = strings.ToLower(scheme)
	if scheme != "postgres" && scheme != "postgresql" {
		return "", "", errors.New("it must start with postgres://")
	}
	whole, shown = scheme+"://"+rest, scheme+"://"
	if login, after, found := strings.Cut(rest, "@"); found {
		if strings.ContainsAny(login, "/?") || strings.Contains(after, "@") {
			return "", "", errors.New("in a name or a password, write @ as %40, / as %2F and ? as %3F")
		}
		user, _, _ := strings.Cut(login, ":")
		shown, rest = shown+user+"@", after
	}
	place, options, _ := strings.Cut(rest, "?")
	hosts, _, _ := strings.Cut(place, "/")
	for host := range strings.SplitSeq(hosts, ",") {
		if _, port, _ := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":"); strings.Trim(port, "0123456789") != "" {
			return "", "", errors.New("its port is not a number")
		}
	}
	if strings.Contains(place, "=") {
		return "", "", errors.New("its options must follow a ?")
	}
	shown += place
	separator := "?"
	for option := range strings.SplitSeq(options, "&") {
		name, value, _ := strings.Cut(option, "=")
		if slices.Contains([]string{"host", "port", "dbname", "user"}, name) && !strings.Contains(value, "=") {
			shown, separator = shown+separator+option, "&"
		}
	}
	return whole, shown, nil
}

func parseURL(url string) (*pgconn.Config, error) {
	whole, _, err := readURL(url)
	var config *pgconn.Config
	if err == nil {
		config, err = pgconn.ParseConfig(whole)
	}
	// The driver's error quotes the URL, and the piece that it could not read.
	if cause, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		cause.ConnString = ""
		reason := strings.TrimPrefix(cause.Error(), "cannot parse ``: ")
		if strings.Contains(reason, "as URL") {
			reason = "write each option as name=value; in a name or a password, write % as %25, & as %26 and a space as %20"
		}
		err = errors.New(reason)
	}
	if err == nil {
		err = dropClientOptions(config.RuntimeParams)
	}
	if err != nil {
		return nil, fmt.Errorf("the PostgreSQL URL cannot be used: %w", err)
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "continuum"
	}
	return config, nil
}

// dropClientOptions deals with those of libpq's options that the driver lacks, and would send
// to the server as settings. One that asks for more safety than the driver gives is refused.
func dropClientOptions(options map[string]string) error {
	if options["application_name"] == "" {
		options["application_name"] = options["fallback_application_name"]
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch name + "=" + options[name] {
		case "gssencmode=disable", "gssencmode=prefer", "ssl_min_protocol_version=TLSv1.2", "sslcertmode=allow":
			delete(options, name) // it is what the driver does
			continue
		}
		switch name {
		case "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "sslcompression", "fallback_application_name", "load_balance_hosts":
			delete(options, name)
		case "gssencmode", "ssl_min_protocol_version", "ssl_max_protocol_version", "sslcertmode", "sslcrl", "sslcrldir", "requirepeer", "requiressl", "hostaddr":
			return fmt.Errorf("the option %s is not supported; leave it out", name)
		}
	}
	return nil
}

// checkSystem keeps to ASCII, in which two names that look alike are one name.
func checkSystem(name string) error {
	const maxLength = 128
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" {
		return errors.New("a state in PostgreSQL needs a name; give one with --system NAME")
	}
	if len(name) > maxLength || strings.Trim(name, allowed) != "" {
		// It is not quoted, since it may be a misplaced URL.
		return fmt.Errorf("a system's name must be at most %d characters from A-Z, a-z, 0-9, '.', '_' and '-'", maxLength)
	}
	return nil
}
