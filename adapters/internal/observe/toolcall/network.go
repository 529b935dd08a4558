package toolcall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"continuum/adapters/internal/fileuri"
	"continuum/lang/english"
)

// connects describes the programs whose job is to reach another machine.
func (p *program) connects() bool {
	switch name := p.name; {
	case name == "curl":
		p.curl()
	case name == "wget":
		o := parse(p.args, "-O --output-document -P --directory-prefix -o -a -i --post-file --body-file --post-data --header -U -T -t")
		p.reads(o.values("-i --post-file --body-file")...)
		p.writes(o.values("-o -a")...)
		p.downloadsTo(o.values("-O --output-document")...)
		if !o.has("-O --output-document --spider") {
			p.downloads(o.operands, o.value("-P --directory-prefix"))
		}
	case english.Among(name, "gh glab"):
		p.mentions(p.args)
		if operands := parse(p.args, "-R --repo").operands; english.Among(firstOf(after(1, operands)), "checkout clone download sync") {
			p.unknown = true
		}
	case english.Among(name, "ssh sftp"):
		// A key that ssh signs with is shown to nobody.
		p.mentions(parseLeading(p.args, "-i -o -p -l -F -J -L -R -D").operands)
	case name == "openssl" && firstOf(p.args) == "s_client", english.Among(name, "nc ncat netcat telnet ping dig nslookup host whois traceroute http https xh mail sendmail"):
		p.mentions(p.args)
	case english.Among(name, "socat ftp lftp aria2c lynx w3m rclone aws gcloud gsutil az kubectl helm vercel netlify heroku flyctl fly wrangler twine ngrok"):
		p.other()
	default:
		return false
	}
	p.Network = p.Network || len(p.args) != 1 || !english.Among(p.args[0], "--version --help")
	return true
}

func (p *program) curl() {
	const data = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header"
	const written = "-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr"
	o := parse(p.args, data+" "+written+" -o --output -T --upload-file -K --config --output-dir -X --request -u --user -A -e -b -m --max-time -w --write-out -x --retry --connect-timeout --data-raw")
	p.reads(o.values("-T --upload-file -K --config")...)
	for _, value := range o.values(data) {
		if name, file, found := strings.Cut(strings.Replace(value, "=<", "=@", 1), "@"); found && !strings.ContainsAny(strings.TrimSuffix(name, "="), `=:{" `) {
			file, _, _ = strings.Cut(file, ";")
			p.reads(file)
		}
	}
	for _, address := range o.operands {
		if file, local := fileuri.Path(address); local {
			p.reads(file)
		}
	}
	p.state = p.state.in(o.values("--output-dir")...)
	p.writes(o.values(written)...)
	p.downloadsTo(o.values("-o --output")...)
	if o.has("-O --remote-name --remote-name-all") {
		p.downloads(o.operands, "")
	}
}

func (p *program) downloads(addresses []string, folder string) {
	for _, address := range addresses {
		address, _, _ = strings.Cut(address, "?")
		p.downloadsTo(cmp.Or(folder, ".") + "/" + path.Base(address))
	}
}

func (p *program) downloadsTo(files ...string) {
	p.writes(files...)
	p.rememberText(p.state, linesOf(anything), files...)
}

// fetchesPackages reports whether this is a package manager, or the like, at work on a registry.
func fetchesPackages(name string, operands []string) bool {
	const managers = `npm pnpm yarn bun pip pipx uv poetry pdm pipenv conda mamba cargo go gem bundle composer mvn dotnet
		brew apt apt-get dnf yum apk docker podman terraform rustup`
	const verbs = `install i ci add get download fetch update upgrade sync lock tidy restore publish deploy upload
		search view info outdated audit pull push login apply plan`
	return english.Among(name, managers) && (name == "yarn" && len(operands) == 0 ||
		slices.ContainsFunc(operands[:min(2, len(operands))], func(word string) bool { return english.Among(word, verbs) }))
}
