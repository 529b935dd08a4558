package scrub

import (
	"path"
	"strings"
)

// longestCommand bounds the search for the program that a flag belongs to.
const longestCommand = 512

// commands finds a password after a one-letter flag. What the letter means
// depends on the program, so only well-known programs count.
func (sc *scan) commands() {
	s := sc.text
	for at := next(s, 0, " -"); at >= 0; at = next(s, at+1, " -") {
		letter, start := byteAt(s, at+2), at+3
		if letter == 'A' && strings.HasPrefix(s[at:], " -AsPlainText") {
			sc.secureString(at)
		}
		if strings.IndexByte("pPaw", letter) < 0 || !takesPassword(commandBefore(s, at), letter, isBlank(byteAt(s, start))) {
			continue
		}
		head := valueAt(upTo(s, start+2*judged), start, password)
		text := s[head.start:head.end]
		if ports := strings.Contains(text, ":") && all(text, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' }); ports || head.spaced && byteAt(text, 0) == '-' {
			continue
		}
		if len(text) >= shortestPassword && !isPlaceholder(text) {
			end := max(head.end, valueAt(s, start, password).end)
			sc.add("password", head.start, end)
			at = end - 1
		}
	}
}

// secureString finds the text that PowerShell is told to make a password of, in the command that ends at i.
func (sc *scan) secureString(i int) {
	if _, arguments, found := strings.Cut(commandBefore(sc.text, i), "ConvertTo-SecureString "); found {
		sc.assigned(password, i-len(strings.TrimPrefix(arguments, "-String ")))
	}
}

// commandBefore returns the part of a shell command that ends at i. A separator
// in quotes, as in mysql -e "a; b", does not end one.
func commandBefore(s string, i int) string {
	start, quote := i, byte(0)
	for ; start > max(0, i-longestCommand); start-- {
		switch c := s[start-1]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case isQuote(c):
			quote = c
		case c == '\n' && !strings.HasSuffix(strings.TrimSuffix(s[:start-1], "\r"), ` \`),
			(c == '|' || c == ';' || c == '&') && byteAt(s, start) == ' ':
			return s[start:i]
		}
	}
	return s[start:i]
}

func takesPassword(command string, letter byte, spaced bool) bool {
	last := ""
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return r > 127 || !isNameByte(byte(r)) && r != '/' }) {
		last = strings.TrimSuffix(path.Base(word), ".exe")
		wanted := byte(0)
		switch last {
		case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump", "mariadb-admin":
			if !spaced { // or else it asks, and the next word is the database
				wanted = 'p'
			}
		case "login": // of docker, podman, helm, az and oc
			if spaced {
				wanted = 'p'
			}
		case "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh":
			wanted = 'p'
		case "sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "zip", "unzip":
			wanted = 'P'
		case "redis-cli", "valkey-cli":
			wanted = 'a'
		case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
			wanted = 'w'
		}
		if wanted == letter {
			return true
		}
	}
	return last == "sshpass" && letter == 'p' // a later -p is the port of ssh
}
