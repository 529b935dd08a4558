package cli

import (
	"github.com/spf13/cobra"

	"continuum/adapters/service"
)

// A topic is a heading of the help, and the commands under it.
type topic struct {
	title    string
	commands map[string]func() *cobra.Command
}

func (a *app) topics() []topic {
	type commands = map[string]func() *cobra.Command
	return []topic{
		{"Check:", commands{"init": a.initCommand, "check": a.checkCommand, "reach": a.reachCommand, "observe": a.observeCommand}},
		{"Write policies:", commands{
			"test": a.testCommand, "lint": a.lintCommand, "fmt": a.fmtCommand, "diff": a.diffCommand, "compile": a.compileCommand, "lsp": a.lspCommand,
			"pack": a.packCommand, "infer": a.inferCommand,
		}},
		{"Govern agents:", commands{
			"hook": a.hookCommand, "proxy": a.proxyCommand, "mcp": a.mcpCommand, "gate": a.gateCommand, "checklist": a.checklistCommand, "scrub": a.scrubCommand,
		}},
		{"Keep watch:", commands{
			"run": a.runCommand, "watch": a.watchCommand, "serve": a.serveCommand,
			"status": a.statusCommand, "review": a.reviewCommand, "audit": a.auditCommand, "migrate": a.migrateCommand,
		}},
		{"Plain words:", commands{"declare": a.declareCommand, "calibrate": a.calibrateCommand, "model": a.modelCommand}},
		{"A project's memory:", commands{"repo": a.repoCommand, "decision": a.journalCommand, "evidence": a.evidenceCommand}},
	}
}

// addCommands builds only the command that args name, if they name one, since each run is a cold start.
func (a *app) addCommands(root *cobra.Command, args []string) {
	topics := a.topics()
	for _, t := range topics {
		if len(args) > 0 && t.commands[args[0]] != nil {
			root.AddCommand(t.commands[args[0]]())
			return
		}
	}
	for _, t := range topics {
		root.AddGroup(&cobra.Group{ID: t.title, Title: t.title})
		for _, build := range t.commands {
			command := build()
			command.GroupID = t.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.versionCommand())
	root.Version = service.ThisBuild().String()
}
