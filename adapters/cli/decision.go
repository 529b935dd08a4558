package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/service"
	"continuum/adapters/store/file"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/lang/program"
)

func (a *app) journalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "decision",
		Short: "Record what was decided and why, and find it again",
		Long: `Keep a project's decisions in ` + decisions.JournalPath + `, at the root of the current
directory's repository. Commit that file: branches merge it without conflict.

A UUID may be cut to its first four characters or more.`,
		Example: `  continuum decision log --question 'Which database?' --answer 'PostgreSQL, for its transactions.'
  continuum decision search 'where do we store data'`,
		Args: asUseSays,
		RunE: needsCommand,
	}
	command.AddCommand(a.decisionLog(), a.decisionUpdate(), a.decisionDelete(), a.decisionSearch(), a.decisionList(),
		a.decisionShow(), a.decisionContext(), a.decisionAudit(), a.decisionFacts(), a.decisionImport(), a.decisionExport())
	return command
}

// broughtFlag is for a gate.
func broughtFlag(command *cobra.Command, count *int) *int {
	command.Flags().IntVar(count, "decisions", decisions.UsualBrought, "show the agent `N` recorded decisions about a call's files, up to 10; 0 for none")
	return count
}

func openDecisions() (*decisions.Memory, error) {
	return decisions.OpenProject(".", decisions.Options{Source: "cli", Progress: func(done, total int) {
		if done == 0 {
			fmt.Fprintf(os.Stderr, "Embedding %d decisions, which is done only once.\n", total)
		}
		if isTerminal(os.Stderr) {
			fmt.Fprintf(os.Stderr, "%3d%%\r", 100*done/total)
		}
	}})
}

// A decisionUse is one use case of the memory, as a command.
type decisionUse[In, Out any] struct {
	request func(args []string) In
	use     func(*decisions.Memory, In) (*Out, error)
	// words returns the answer as text, its report, and whether it is what was hoped for.
	words func(*Out) (string, decisions.Report, bool)
}

func (u decisionUse[In, Out]) as(a *app, command *cobra.Command) *cobra.Command {
	format := formatFlag(command, "how the answer is written")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		memory, err := openDecisions()
		if err != nil {
			return service.BadInput, err
		}
		screened, err := decisions.Screen("decision "+command.Name(), u.request(args), func(in In) (*Out, error) { return u.use(memory, in) })
		if err != nil {
			return service.BadInput, err
		}
		text, report, good := u.words(&screened.Answer)
		for _, warning := range screened.Meta.Warnings {
			report.Notices = append(report.Notices, warning.String())
		}
		for _, notice := range report.Notices {
			fmt.Fprintln(os.Stderr, "continuum:", plain.Escaped(notice))
		}
		if format.value == "json" {
			err = printJSONLine(screened)
		} else {
			_, err = os.Stdout.WriteString(text)
		}
		if !good {
			return service.Violation, err
		}
		return service.Holds, err
	})
}

func printJSONLine[T any](value T) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Printf("%s\n", plain.EscapeJSON(line, 0))
	}
	return err
}

func needsDecision(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one decision's ID; continuum decision list shows them", command.Name())
	}
	return nil
}

// draftFlags are for what is logged, or changed.
func draftFlags(command *cobra.Command) *decisions.Draft {
	d, flags := new(decisions.Draft), command.Flags()
	flags.StringVar(&d.Question, "question", "", "what had to be decided (`TEXT`)")
	flags.StringVar(&d.Answer, "answer", "", "what was decided, and why (`TEXT`)")
	flags.StringSliceVar(&d.Tags, "tag", nil, "a `TOPIC`; like the other lists, it may be repeated")
	flags.StringArrayVar(&d.Files, "file", nil, "a file or directory that it concerns (`PATH`)")
	flags.StringSliceVar(&d.Constraints, "constraint", nil, "the `NAME` of a constraint that enforces it, and whose violations will cite it")
	flags.StringVar(&d.Priority, "priority", "", "a `LEVEL`: "+english.Choices(decisions.Priorities()))
	flags.StringSliceVar(&d.Supersedes, "supersedes", nil, "the `ID` of a decision that it replaces")
	flags.StringSliceVar(&d.RelatedTo, "related-to", nil, "the `ID` of a related decision")
	flags.StringSliceVar(&d.Causes, "causes", nil, "the `ID` of a decision that follows from it")
	flags.StringSliceVar(&d.CausedBy, "caused-by", nil, "the `ID` of a decision that it follows from")
	return d
}

// fromHere turns paths that are typed in the current directory into paths from the project's root.
func fromHere(files ...string) []string {
	here, _ := file.Resolve(".") // the memory has been opened from it
	root, _ := decisions.RootOf(here)
	for i, name := range files {
		resolved, err := file.Resolve(name)
		if err != nil {
			resolved = filepath.Join(here, name)
		}
		if inside, err := filepath.Rel(root, resolved); err == nil && name != "" {
			files[i] = inside
		}
	}
	return files
}

func (a *app) decisionLog() *cobra.Command {
	command := &cobra.Command{
		Use:   "log --question TEXT --answer TEXT",
		Short: "Record a decision",
		Long:  "Record a decision. One that repeats an active decision is blocked, with exit status 1.",
		Example: `  continuum decision log --question 'How much may be refunded?' \
    --answer '500 a day: finance cannot reconcile more.' \
    --tag refunds --file src/refunds --constraint DailyCap`,
		Args: asUseSays,
	}
	d := draftFlags(command)
	command.Flags().BoolVar(&d.Force, "force", false, "log it even if it is much like another")
	_, _ = command.MarkFlagRequired("question"), command.MarkFlagRequired("answer") // both exist
	return decisionUse[decisions.Draft, decisions.Receipt]{
		func([]string) decisions.Draft { d.Files = fromHere(d.Files...); return *d }, (*decisions.Memory).Log, receiptWords,
	}.as(a, command)
}

func ifGiven[T any](command *cobra.Command, flag string, value T) *T {
	if command.Flags().Changed(flag) {
		return &value
	}
	return nil
}

func (a *app) decisionUpdate() *cobra.Command {
	command := &cobra.Command{
		Use:   "update ID",
		Short: "Revise a decision",
		Long: `Append a revision of a decision. What is not given stays. Tags, files and constraints
are replaced whole, and '' empties them; links are added. With no flag, it settles
a merge's two edits in favour of the one that is shown.`,
		Example: "  continuum decision update 3f2b8c1e --status deprecated",
		Args:    needsDecision,
	}
	d, flags := draftFlags(command), command.Flags()
	status := flags.String("status", "", "its `STATUS`: "+english.Choices(decisions.Statuses()))
	restore := flags.Bool("restore", false, "bring it back if it is deleted")
	return decisionUse[decisions.Edit, decisions.Change]{func(args []string) decisions.Edit {
		return decisions.Edit{
			ID: args[0], Question: ifGiven(command, "question", d.Question), Answer: ifGiven(command, "answer", d.Answer),
			Tags: ifGiven(command, "tag", d.Tags), Files: ifGiven(command, "file", fromHere(d.Files...)), Constraints: ifGiven(command, "constraint", d.Constraints),
			Status: ifGiven(command, "status", *status), Priority: ifGiven(command, "priority", d.Priority), Links: d.Links, Restore: *restore,
		}
	}, (*decisions.Memory).Update, changeWords}.as(a, command)
}

func firstArgument(args []string) string { return args[0] }
func asOneText(args []string) string     { return strings.Join(args, " ") }

func (a *app) decisionDelete() *cobra.Command {
	return decisionUse[string, decisions.Change]{firstArgument, (*decisions.Memory).Delete, changeWords}.as(a, &cobra.Command{
		Use: "delete ID", Short: "Hide a decision; its words stay in the journal", Example: "  continuum decision delete 3f2b8c1e", Args: needsDecision,
	})
}

func (a *app) decisionShow() *cobra.Command {
	return decisionUse[string, decisions.Dossier]{firstArgument, (*decisions.Memory).Show, dossierWords}.as(a, &cobra.Command{
		Use: "show ID", Short: "Show a decision whole, with its links and those that it may be missing", Example: "  continuum decision show 3f2b8c1e", Args: needsDecision,
	})
}

func (a *app) decisionContext() *cobra.Command {
	return decisionUse[string, decisions.Context]{asOneText, (*decisions.Memory).QuickContext, contextWords}.as(a, &cobra.Command{
		Use: "context [QUERY]", Short: "Show the ten newest active decisions, or the best ten for a query, cut short", Example: "  continuum decision context",
	})
}

func (a *app) decisionSearch() *cobra.Command {
	command := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Find decisions by their words, meaning and tags",
		Long:    "Find decisions by their words, meaning and tags; without the embedding model, by words alone.\nWith no match the exit code is 1.",
		Example: "  continuum decision search 'where do we store data'\n  continuum decision search postgres --mode keyword",
	}
	limit := command.Flags().Int("limit", decisions.UsualResults, "show `N` results, up to 100")
	mode := choiceFlag(command, "mode", decisions.Hybrid, "keyword does not open the model", decisions.Hybrid, decisions.Keyword)
	return decisionUse[decisions.Query, decisions.Matches]{func(args []string) decisions.Query {
		return decisions.Query{Text: asOneText(args), Limit: limit, Mode: mode.value}
	}, (*decisions.Memory).Search, matchesWords}.as(a, command)
}

func (a *app) decisionList() *cobra.Command {
	command := &cobra.Command{
		Use: "list", Short: "List decisions, newest first", Example: "  continuum decision list --status active --file src/refunds/pay.go", Args: asUseSays,
	}
	var s decisions.Selection
	flags := command.Flags()
	s.Limit = flags.Int("limit", decisions.UsualPage, "show `N` decisions, up to 200")
	flags.IntVar(&s.Offset, "offset", 0, "skip the newest `N`")
	flags.StringVar(&s.Tag, "tag", "", "only those with this `TOPIC`")
	flags.StringVar(&s.Status, "status", "", "only those with this `STATUS`, such as active")
	flags.StringVar(&s.File, "file", "", "only those that concern this file or directory (`PATH`)")
	return decisionUse[decisions.Selection, decisions.Page]{
		func([]string) decisions.Selection { s.File = fromHere(s.File)[0]; return s }, (*decisions.Memory).List, pageWords,
	}.as(a, command)
}

func (a *app) decisionAudit() *cobra.Command {
	audit := func(m *decisions.Memory, _ string) (*decisions.Audit, error) { return m.Audit() }
	return decisionUse[string, decisions.Audit]{asOneText, audit, auditWords}.as(a, &cobra.Command{
		Use:     "audit",
		Short:   "Say where the journal holds a secret",
		Long:    "Scan the journal, with its old revisions, and the files beside it. No value is shown, and\nnothing is changed. The exit code is 1 if there is a secret, or a file cannot be read.",
		Example: "  continuum decision audit",
		Args:    asUseSays,
	})
}

func (a *app) decisionImport() *cobra.Command {
	words := func(done *decisions.Imported) (string, decisions.Report, bool) {
		return fmt.Sprintf("Imported %s; %d already in the journal.\n", english.Count(done.Added, "decision"), done.Present), done.Report, true
	}
	return decisionUse[[]string, decisions.Imported]{slices.Clone[[]string], (*decisions.Memory).Import, words}.as(a, &cobra.Command{
		Use:     "import PATH...",
		Short:   "Bring in a note of decisions, a directory of ADRs, or a decisions.json",
		Long:    "Bring in a Markdown note with a decision under each ## heading, a directory of ADRs, or\nContinuity's decisions.json. The source is not changed, and a second import adds nothing twice.",
		Example: "  continuum decision import zettelkasten/decisions.md docs/adr",
		Args:    asUseSays,
	})
}

func (a *app) decisionExport() *cobra.Command {
	export := func(m *decisions.Memory, _ string) (*decisions.Exported, error) { return m.Export() }
	words := func(done *decisions.Exported) (string, decisions.Report, bool) {
		return fmt.Sprintf("Wrote %s in %s.\n", english.Count(done.Pages, "page"), decisions.PagesPath), done.Report, true
	}
	return decisionUse[string, decisions.Exported]{asOneText, export, words}.as(a, &cobra.Command{
		Use: "export", Short: "Write each decision's Markdown page again", Example: "  continuum decision export", Args: asUseSays,
	})
}

func (a *app) decisionFacts() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "facts [POLICY...]",
		Short: "Print the decisions as a snapshot, for a policy to judge",
		Long: `Print one JSON document that describes every decision, and the journal's health. A
constraint that a decision names is "unenforced" unless one of the policies enforces it.`,
		Example: "  continuum decision facts refunds.pi | continuum check examples/decisions/policy.pi",
	}, func(args []string) (service.ExitCode, error) {
		var policies []*program.Program
		for _, path := range args {
			compiled, err := service.CompilePolicy(path, nil)
			if err != nil {
				return service.BadInput, err
			}
			policies = append(policies, compiled)
		}
		memory, err := openDecisions()
		if err != nil {
			return service.BadInput, err
		}
		facts, err := memory.Facts(policies)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, printJSONLine(facts)
	})
}
