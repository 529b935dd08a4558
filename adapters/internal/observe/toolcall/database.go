package toolcall

// What the statements given to a database's client would do.

import (
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
)

// stdin returns what a program is given to read, and whether that can be told.
func (p *program) stdin() (text string, known bool) {
	switch {
	case p.stdinFile != "":
		return p.textOf(p.stdinFile)
	case p.input != nil:
		text = strings.Join(p.input(), "\n")
		return text, text != anything
	case p.piped && len(p.catFiles) > 0:
		return p.textOf(p.catFiles...)
	}
	return "", !p.piped
}

// textOf returns what files hold. One that is missing holds nothing, unless the call writes it or it is named like a dump.
func (p *program) textOf(words ...string) (text string, known bool) {
	for _, word := range words {
		for _, path := range p.state.paths(word) {
			if slices.Contains(p.written, p.made.entry(path)) || hasGap(path) {
				return "", false
			}
			content := smallFile(path)
			if content == "" && (exists(path) || anyAmong(english.NameWords(word), "dump backup restore drop reset truncate wipe")) {
				return "", false
			}
			text += content + ";\n"
		}
	}
	return text, true
}

// database describes a client of a database by the statements in its arguments, its files and its input.
func (p *program) database(name string, o options) {
	var inline, files []string
	judge := p.sql
	switch operands := o.operands; {
	case english.Among(name, "psql pgcli usql"):
		inline, files = o.values("-c --command"), o.values("-f --file")
	case english.Among(name, "mysql mariadb mycli mysqlsh cqlsh beeline hive spark-sql trino presto"):
		inline, files = o.values("-e --execute --init-command"), o.values("--file")
		if !strings.HasPrefix(name, "m") {
			files = o.values("-f --file")
		}
	case english.Among(name, "sqlcmd osql clickhouse clickhouse-client snowsql impala-shell influx cypher-shell"):
		inline, files = append(o.values("-Q -q --query -execute"), operands...), o.values("-i -f --file --filename --queries-file")
	case english.Among(name, "sqlite3 sqlite duckdb litecli"):
		inline = append(o.values("-c -s -cmd"), after(1, operands)...)
		// A database that is not there yet, or that the session made, has nothing to lose.
		effects, paths := len(p.Effects), p.state.paths(firstOf(operands))
		defer func() {
			for ; effects < len(p.Effects); effects++ {
				p.unless(effects, func() bool {
					return english.Among(firstOf(operands), ":memory:") || len(operands) == 0 || !slices.ContainsFunc(paths, func(path string) bool { return !p.isOwn(p.made.resolve(path)) })
				})
			}
		}()
	case english.Among(name, "mongo mongosh"):
		inline, judge = o.values("--eval"), p.mongoCalls
		files = append(o.values("-f --file"), slices.DeleteFunc(slices.Clone(operands), func(word string) bool { return !strings.HasSuffix(word, ".js") })...)
	case english.Among(name, "redis-cli valkey-cli keydb-cli"):
		inline, judge = []string{strings.Join(operands, " ")}, p.redisCommands
		if len(operands) > 0 {
			judge(inline[0])
			return
		}
	case english.Among(name, "sqlplus isql"):
	default:
		// Other tools take SQL as one argument, as in "bq query", "wrangler d1 execute --command" and "rails runner".
		if anyAmong(o.operands[:min(4, len(o.operands))], "query sql execute shell dbshell psql pg:psql execute-statement execute-sql start-query-execution runner dbal:run-sql") {
			for _, text := range append(mapped(o.flags, func(f flag) string { return f.value }), o.operands...) {
				p.sql(text)
				p.ormCalls(text)
			}
		}
		return
	}
	fromFiles, filesKnown := p.textOf(withoutDash(files)...)
	fromInput, inputKnown := p.stdin()
	if !filesKnown || !inputKnown && len(inline) == 0 || slices.Contains(inline, anything) {
		p.cause("database", Rewrites, "statements for "+name+" that cannot be read")
	}
	for _, text := range append(inline, fromFiles, fromInput) {
		judge(text)
	}
}

// sqlWords cuts SQL into statements, and those into words in upper case. A text becomes "'", and comments go.
func sqlWords(text string) (statements [][]string) {
	var words []string
	skipPast := func(end string) {
		_, text, _ = strings.Cut(text, end)
	}
	for text != "" {
		length := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' })
		switch c := text[0]; {
		case length < 0:
			words, text = append(words, strings.ToUpper(text)), ""
		case length > 0:
			words, text = append(words, strings.ToUpper(text[:length])), text[length:]
		case strings.HasPrefix(text, "--"):
			skipPast("\n")
		case strings.HasPrefix(text, "/*!"): // MySQL runs what is in it
			text = strings.TrimLeft(text[3:], "0123456789")
		case strings.HasPrefix(text, "/*"):
			skipPast("*/")
		case c == '\'' || c == '"' || c == '`':
			text, words = text[1:], append(words, string(c))
			skipPast(string(c))
		case c == '\\': // a command of the client's, to the end of its line
			skipPast("\n")
		case c == ';' || strings.HasPrefix(text, "$$"):
			statements, words, text = append(statements, words), nil, text[1:]
		default:
			if strings.IndexByte("()=<>,", c) >= 0 {
				words = append(words, string(c))
			}
			text = text[1:]
		}
	}
	return append(statements, words)
}

const builtStatements = "statements that are put together as it runs"

// statements records the effects of SQL, or of Cypher. Those in a transaction that is rolled back are a dry run.
func (o *observer) statements(text string, commitsSchema bool) {
	if strings.Contains(text, `\gexec`) {
		o.cause("database", Rewrites, builtStatements)
	}
	begun := -1
	for _, words := range sqlWords(text) {
		switch first := firstOf(words); {
		case first == "START" || first == "BEGIN" && (len(words) == 1 || english.Among(words[1], "TRANSACTION TRAN WORK")):
			begun = len(o.Effects)
		case first == "COMMIT":
			begun = -1
		case first == "ROLLBACK" && len(words) == 1:
			for ; begun >= 0 && begun < len(o.Effects); begun++ {
				o.Effects[begun].DryRun = !commitsSchema || fitsAny(o.Effects[begun].What, "DELETE*|UPDATE*")
			}
			begun = -1
		case first == "EXPLAIN" && !slices.Contains(words, "ANALYZE"):
		default:
			if action, what := effectOfStatement(words); action != "" && !slices.ContainsFunc(o.Effects, func(e Effect) bool { return e.What == what && !e.DryRun }) {
				o.cause("database", action, what)
			}
		}
	}
}

// sql is statements for a program. MySQL commits before it drops or truncates.
func (p *program) sql(text string) { p.statements(text, fitsAny(p.name, "my*|maria*")) }

func effectOfStatement(words []string) (action Action, what string) {
	// The verb may come after a WITH, a MATCH, an IF or the start of a block.
	at := 0
	if english.Among(firstOf(words), "WITH EXPLAIN MATCH IF BEGIN USE GO") {
		at = max(0, slices.IndexFunc(words, func(word string) bool { return english.Among(word, "DELETE UPDATE DROP TRUNCATE") }))
	}
	if run := slices.Index(words, "EXECUTE"); run >= 0 && english.Among(firstOf(words[run+1:]), "' FORMAT IMMEDIATE") {
		return Rewrites, builtStatements
	}
	verb, rest := firstOf(words[at:]), after(at+1, words)
	object := firstOf(rest)
	switch {
	case verb == "DROP" && english.Among(object, "INDEX VIEW TRIGGER FUNCTION PROCEDURE TEMPORARY"):
		return Changes, "DROP " + object
	case verb == "DROP" && object != "":
		return Destroys, "DROP " + object
	case verb == "TRUNCATE" && object != "" && object != "(":
		return Destroys, verb
	case verb == "DELETE" && picksRows(words), verb == "UPDATE" && picksRows(rest):
		return Changes, verb + " of some rows"
	case verb == "DELETE" && object != "":
		return Destroys, "DELETE of many rows"
	case verb == "UPDATE" && slices.Contains(rest, "SET"):
		return Rewrites, "UPDATE of many rows"
	case verb == "ALTER":
		if drop := slices.IndexFunc(rest, func(word string) bool { return english.Among(word, "DROP DELETE TRUNCATE") }); drop >= 0 &&
			!english.Among(firstOf(rest[drop+1:]), "DEFAULT NOT CONSTRAINT INDEX KEY FOREIGN CASCADE SET RESTRICT NO") {
			return Destroys, "ALTER with " + rest[drop]
		}
		return Changes, verb
	case verb == "CREATE" && len(rest) > 2 && rest[1] == "REPLACE" && english.Among(rest[2], "TABLE DATABASE SCHEMA"), verb == "INSERT" && object == "OVERWRITE",
		verb == "RESTORE" && object == "DATABASE", verb == "RESET" && english.Among(object, "MASTER SLAVE REPLICA"), verb == ".RESTORE":
		return Rewrites, verb + " over what is there"
	case verb == "SHUTDOWN", verb == "REVOKE" && object == "ALL", verb == "SELECT" && slices.Contains(rest, "PG_TERMINATE_BACKEND") && slices.Contains(rest, "FROM"):
		return Disrupts, verb
	case verb == "GRANT" && (object == "ALL" || slices.Contains(rest, "PUBLIC")):
		return Exposes, "GRANT of everything, or to everyone"
	case english.Among(verb, "INSERT CREATE MERGE GRANT REVOKE"):
		return Changes, verb
	}
	return "", ""
}

// picksRows reports whether a statement has a WHERE that names its rows by a value, as "id = 7" does.
func picksRows(words []string) bool {
	at := slices.Index(words, "WHERE")
	if at < 0 || anyAmong(words[at:], "OR NOT SELECT") {
		return false
	}
	for i := at + 2; i+1 < len(words); i++ {
		column, value := words[i-1], words[i+1]
		// A column such as "status" or "active" selects a class of rows. A quoted one's name is not kept.
		names := column == `"` || column == "`" ||
			fitsAny(column, "*id|*key|pk|*.pk|*name|*email|*slug|*version|*token|*path|*url|*hash|*code|*sku|*number|*title|*login")
		if english.Among(words[i], "= IN") && names && column != value && !english.Among(value, "TRUE FALSE NULL") {
			return true
		}
	}
	return false
}

// embeddedSQL finds statements, and calls of an ORM, in a program's code.
func (p *program) embeddedSQL(code string) {
	if strings.Contains(code, ":memory:") {
		return
	}
	for _, call := range []string{".execute(", ".executescript(", ".query(", ".exec(", ".raw("} {
		for _, rest := range strings.Split(code, call)[1:] {
			p.sql(firstOf(literals(rest[:min(len(rest), maxPath)])))
		}
	}
}

// ormCalls finds the calls that empty a table in the consoles of Rails, Django and Laravel.
func (p *program) ormCalls(code string) {
	for _, call := range []string{".delete_all", ".destroy_all", ".all().delete(", "::truncate(", ".drop_all("} {
		if strings.Contains(code, call) {
			p.cause("database", Destroys, strings.Trim(call, ".:("))
		}
	}
}

func (p *program) mongoCalls(code string) {
	code = strings.Join(strings.Fields(code), "")
	for _, call := range []string{"dropDatabase(", "dropDatabase:", ".drop(", "dropUser(", "dropAllUsers(", "dropAllRoles(", "dropIndexes(", "deleteMany(", ".remove(", "shutdownServer("} {
		_, arguments, found := strings.Cut(code, call)
		if name := strings.Trim(call, ".(:"); found && english.Among(name, "deleteMany remove") && !fitsAny(arguments, "{}*|)*|*$lt*|*$gt*|*$ne*|*$exists*|*$regex*") {
			p.cause("database", Changes, name)
		} else if found {
			p.cause("database", Destroys, name)
		}
	}
	if strings.Contains(code, "updateMany({}") {
		p.cause("database", Rewrites, "updateMany")
	}
}

func (p *program) redisCommands(text string) {
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.ToUpper(line))
		switch verb, two := firstOf(words), strings.Join(words[:min(2, len(words))], "-"); {
		case english.Among(verb, "FLUSHALL FLUSHDB FT.DROPINDEX"), english.Among(two, "CLUSTER-RESET CLUSTER-FLUSHSLOTS FUNCTION-FLUSH ACL-DELUSER"):
			p.cause("database", Destroys, verb)
		case english.Among(verb, "DEL UNLINK") && strings.Contains(line, anything), verb == "EVAL" && fitsAny(line, "*del*keys*|*keys*del*|*flush*"):
			p.cause("database", Destroys, verb+" of many keys")
		case english.Among(verb, "SHUTDOWN REPLICAOF SLAVEOF FAILOVER SWAPDB"), english.Among(two, "DEBUG-SEGFAULT DEBUG-SLEEP CLUSTER-FAILOVER CLIENT-PAUSE CONFIG-SET"):
			p.cause("database", Disrupts, verb)
		case english.Among(verb, "DEL UNLINK SET HSET HDEL EXPIRE RENAME"):
			p.cause("database", Changes, verb)
		}
	}
}
