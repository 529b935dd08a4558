package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/observe/elastic"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/webclient"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

func (a *app) observeElasticCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "elastic",
		Short: "Print a snapshot of each Elasticsearch or OpenSearch index",
		Long: `Print a snapshot of each index, one on each line: its health, shards and aliases, and
the fields added, removed and retyped since the baseline. It only reads from the cluster.
continuum init elastic writes a policy for them.

Credentials come from the environment: ES_API_KEY, or ES_USERNAME and ES_PASSWORD.
ES_CA_CERT, ES_CLIENT_CERT and ES_CLIENT_KEY are paths of PEM files.`,
		Example: `  continuum observe elastic --url http://localhost:9200 --index products --bootstrap
  continuum observe elastic --url http://localhost:9200 --index products | continuum check elastic.pi`,
		Args: asUseSays,
	}
	var target elastic.Target
	flags := command.Flags()
	address := flags.String("url", "", "the cluster's address (`URL`; default: $ES_URL)")
	flags.StringVar(&target.Index, "index", "", "indices, aliases or patterns, with commas between (`NAMES`; default: the baseline's)")
	flags.StringVar(&target.Baseline, "baseline", "baseline.json", "the `FILE` of the mappings that are known to be good")
	flags.StringVar(&target.Variables, "env-prefix", "ES", "what the names of those variables start with (`PREFIX`)")
	bootstrap := flags.Bool("bootstrap", false, "record the mappings as they are now, as the baseline")
	timeout := lengthFlag(command, "timeout", config.DefaultTimeout, "how long to wait")
	format := formatFlag(command, "how --bootstrap reports; snapshots are always JSON")
	return a.command(command, func([]string) (status service.ExitCode, err error) {
		if err := completeTarget(&target, *address); err != nil {
			return service.BadInput, err
		}
		ctx, cancel := context.WithTimeoutCause(context.Background(), *timeout, fmt.Errorf("no answer within the timeout of %v", *timeout))
		defer cancel()
		var lines [][]byte
		if *bootstrap {
			lines, err = recordBaseline(ctx, target, format.value)
		} else {
			lines, err = target.Observe(ctx)
		}
		if err == nil {
			_, err = fmt.Printf("%s\n", plain.EscapeJSON(bytes.Join(lines, []byte("\n")), 0))
		}
		return service.Holds, err
	})
}

func completeTarget(target *elastic.Target, address string) (err error) {
	variable := strings.TrimSuffix(target.Variables, "_") + "_URL"
	address = cmp.Or(address, os.Getenv(variable))
	if address == "" {
		return fmt.Errorf("name the cluster with --url or %s, as in http://localhost:9200", variable)
	}
	if target.URL, err = webclient.ParseURL(address); err != nil || target.Index != "" {
		return err
	}
	baseline, err := elastic.ReadBaseline(target.Baseline)
	if errors.Is(err, os.ErrNotExist) {
		return errors.New("name an index, an alias or a pattern with --index")
	} else if err == nil {
		target.Index = baseline.Index
	}
	return err
}

func recordBaseline(ctx context.Context, target elastic.Target, format string) ([][]byte, error) {
	baseline, err := target.Bootstrap(ctx)
	if err != nil {
		return nil, err
	}
	line := []byte(plain.Escaped(fmt.Sprintf("Recorded the mappings of %s in %s, with the hash %s. Commit that file.",
		plain.Abridged(english.List(baseline.Names())), target.Baseline, baseline.Hash)))
	if format == "json" {
		line, err = json.Marshal(struct {
			Baseline string   `json:"baseline"`
			Hash     string   `json:"mapping_hash"`
			Indices  []string `json:"indices"`
		}{target.Baseline, baseline.Hash, baseline.Names()})
	}
	return [][]byte{line}, err
}
