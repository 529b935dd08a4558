package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/minilm"
	"continuum/adapters/minilm/hub"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

func (a *app) modelCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "model",
		Short: "Download or find the model that matches sentences by meaning",
		Long: `Matching by meaning uses ` + minilm.Name + `, which runs on this machine.
It is read from the Hugging Face hub's cache, or from the directory that CONTINUUM_MODEL names.`,
		Example: "  continuum model download\n  continuum model path",
		Args:    asUseSays,
		RunE:    needsCommand,
	}
	command.AddCommand(a.modelDownloadCommand(), a.modelPathCommand())
	return command
}

func (a *app) modelDownloadCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "download",
		Short: "Fetch the model (91 MB), or mend a damaged copy",
		Long: `Fetch the model into the Hugging Face hub's cache, check it, and print its directory.
Files that are already there and sound are kept. No other command downloads the model.
HF_HOME and HF_HUB_CACHE move the cache, and HF_ENDPOINT names a mirror.`,
		Example: "  continuum model download\n  HF_HOME=/srv/models continuum model download --format json",
		Args:    asUseSays,
	}
	format := formatFlag(command, "how the result is written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		ctx, stop := untilSignalled()
		defer stop()
		bar := progressBar{visible: isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
		folder, fetched, err := minilm.Download(ctx, bar.draw)
		bar.erase()
		if err != nil {
			return service.BadInput, err
		}
		if os.Getenv(minilm.FolderVariable) != "" {
			fmt.Fprintf(os.Stderr, "continuum: %s is set; unset it to use this copy\n", minilm.FolderVariable)
		}
		return service.Holds, modelReport{Path: folder, Downloaded: &fetched}.print(format)
	})
}

func (a *app) modelPathCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "path",
		Short:   "Check the model and print its directory",
		Long:    "Check the model and print its directory. If it is missing or damaged, say how to mend it and exit with 2.",
		Example: "  continuum model path\n  cp -RL \"$(continuum model path)\" model   # for a machine with no network",
		Args:    asUseSays,
	}
	format := formatFlag(command, "how the result is written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		model, err := minilm.Open()
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, modelReport{Path: model.Folder(), Kernel: model.Kernel()}.print(format)
	})
}

type modelReport struct {
	Model      string `json:"model"`
	Path       string `json:"path"`
	Kernel     string `json:"kernel,omitzero"`
	Downloaded *int64 `json:"downloaded_bytes,omitzero"`
}

func (r modelReport) print(format *choice) (err error) {
	line := []byte(r.Path)
	if format.value == "json" {
		r.Model = minilm.Name
		if line, err = json.Marshal(r); err != nil {
			return err
		}
	} else if isTerminal(os.Stdout) {
		line = plain.AppendEscaped(nil, r.Path) // a script needs the path as it is
	}
	_, err = fmt.Printf("%s\n", line)
	return err
}

type progressBar struct {
	visible bool
	line    string
}

func (b *progressBar) draw(file hub.File, received int64) {
	const cells = 30
	filled := strings.Repeat("=", int(cells*received/file.Size))
	line := fmt.Sprintf("%-17s [%-*s] %4.1f of %4.1f MB", file.Name, cells, filled, float64(received)/1e6, float64(file.Size)/1e6)
	if b.visible && line != b.line {
		b.line = line
		fmt.Fprint(os.Stderr, "\r", line)
	}
}

func (b *progressBar) erase() {
	if b.line != "" {
		fmt.Fprintf(os.Stderr, "\r%*s\r", len(b.line), "")
	}
}
