package toolcall

// Programs that the catalogue does not have.

import (
	"path"
	"slices"
	"strings"

	"continuum/lang/english"
)

// uncatalogued describes a program that nothing is known of. It may be a wrapper, so a command among its arguments is followed.
func (p *program) uncatalogued(name string, args []string) {
	o := parse(args, "")
	p.dryRun = asksForHelp(args, o) || o.hasFlag("--dry-run|--dryrun") || len(args) == 1 && args[0] == "-?"
	if english.Among(name, "python node bun deno ruby perl php") {
		return // its code has been searched
	}
	if o.has("--check") || len(args) == 1 && p.dryRun || fitsAny(name, "activate") || english.Among(name, "source .") && path.Base(firstOf(args)) == "activate" {
		p.role = Check
	}
	if area, action := effectOfTask(name); action != "" {
		p.cause(area, action, name)
	} else if fitsAny(name, "test.sh|tests.sh|runtests*|run-tests*|run_tests*") {
		p.role = Test
	}
	own := len(args)
	for i := range args[:min(len(args), maxWrapperArguments)] {
		if p.startsCommand(args[i:]) {
			own = i
			break
		}
	}
	p.guessEffect(name, parse(args[:own], ""))
	p.followWrapped(args)
}

// guessEffect goes by what a program's name, subcommand and flags say, and by whether it is given a disk.
func (p *program) guessEffect(name string, o options) {
	// What is made again or is one user's setting, as in "acme cache purge", is not worth a person's time.
	const housekeeping = "cache caches alias aliases plugin plugins extension config unused imports tmp temp test tests"
	position, verb := o.verbIn(3, false)
	if anyAmong(english.NameWords(name+" "+o.subcommandTo(position)), housekeeping) {
		return
	}
	action, _ := actionOfVerb(verb)
	saysDestroy := func(text string) bool {
		return anyAmong(english.NameWords(text), "delete destroy wipe erase purge nuke drop rollback")
	}
	flagAt := slices.IndexFunc(o.flags, func(f flag) bool { return saysDestroy(f.name) && !strings.HasPrefix(f.name, "--no-") })
	diskAt := slices.IndexFunc(o.operands, func(word string) bool {
		return fitsAny(word, "/dev/sd?*|/dev/hd?*|/dev/vd?*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*|/dev/mapper/*|/dev/md*")
	})
	switch {
	case action == Destroys && !english.Among(verb, "uninstall unset flush"), english.Among(verb, "reset rollback revoke publish deploy"):
		p.takeSubcommand(o, position)
		p.cause("other", action, name+" "+p.subcommand)
	case position >= 0 && action == "": // it only looks
	case saysDestroy(name):
		p.cause("other", Destroys, name)
	case flagAt >= 0:
		p.cause("other", Destroys, name+" "+o.flags[flagAt].name)
	case diskAt >= 0 && !o.has("-l --list --info --show"):
		p.cause("system", Rewrites, o.operands[diskAt]+", through "+name)
	}
}
