package scrub

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"sync"
	"testing"
)

const base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// Fake secrets are made here, so that no file holds one.
func random(seed uint64, alphabet string, n int) string {
	r, text := rand.New(rand.NewPCG(seed, 1)), make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func hex(n int) string            { return random(7, "0123456789abcdef", n) }
func githubToken(n uint64) string { return "gh" + "p_" + random(n, base62, 36) }

func pem(label string, lines int) string {
	text := "-----BEGIN " + label + "-----\n"
	for i := range lines {
		text += random(uint64(i), base62+"+/", 64) + "\n"
	}
	return text + "Qk9E==\n-----END " + label + "-----"
}

// sample writes a random match of a pattern.
func sample(r *rand.Rand, re *syntax.Regexp, out *strings.Builder) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			out.WriteString(strings.ToLower(string(re.Rune)))
		} else {
			out.WriteString(string(re.Rune))
		}
	case syntax.OpCharClass:
		var members []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= min(re.Rune[i+1], '~'); c++ {
				members = append(members, c)
			}
		}
		out.WriteRune(members[r.IntN(len(members))])
	case syntax.OpAnyCharNotNL:
		out.WriteByte('.')
	case syntax.OpAlternate:
		sample(r, re.Sub[r.IntN(len(re.Sub))], out)
	case syntax.OpRepeat, syntax.OpPlus:
		n := re.Min + 12
		if re.Op == syntax.OpRepeat && re.Max >= 0 {
			n = re.Min + r.IntN(re.Max-re.Min+1)
		}
		for range n {
			sample(r, re.Sub[0], out)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			sample(r, sub, out)
		}
	}
}

func TestEveryRuleTakesItsWholeToken(t *testing.T) {
	settings := [][2]string{{"", ""}, {"use ", ", then"}, {"(", ")"}, {`"`, `"`}, {`a\n`, `\n`}, {"?q=", "&b"}, {"x%3D", " "}, {"\x1b[32m", "\x1b[0m"}, {"«", "»"}}
	const tries = 90
	r, missedInAll := rand.New(rand.NewPCG(1, 2)), 0
	for _, rule := range rules {
		re, err := syntax.Parse(rule.pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		var missed []string
		for i := range tries {
			var token strings.Builder
			sample(r, re, &token)
			around := settings[i%len(settings)]
			text := around[0] + token.String() + around[1]
			if found := Find(text); len(found) != 1 || found[0].Start > len(around[0]) || found[0].End < len(around[0])+token.Len() {
				missed = append(missed, text)
			}
		}
		// A random token is now and then so like words that it passes for a name.
		missedInAll += len(missed)
		if len(missed) > 2 {
			t.Errorf("%s missed %d of %d, such as %q", rule.id, len(missed), tries, missed[0])
		}
		if marker := "token=" + MarkerStart + rule.id + "]: abcd1234"; Text(marker) != marker {
			t.Errorf("%s became %s", marker, Text(marker))
		}
	}
	t.Logf("missed %d of %d", missedInAll, tries*len(rules))
	if missedInAll*1000 > tries*len(rules) {
		t.Error("more than one in 1,000 were missed")
	}
}

// In each case § stands for the secret, and becomes the rule's marker.
func TestSecretsInContext(t *testing.T) {
	weak, strong := "hunter"+"2", random(3, base62, 32)
	for _, c := range []struct {
		rule, secret string
		texts        []string
	}{
		{"github-pat", githubToken(1), []string{"§", "my_§", "GITHUB_TOKEN=§", "https://§@github.com/a", "https://me:§@github.com", "Authorization: Bearer §", "é\xff§."}},
		{"github-pat", "gh" + "p_" + strings.Repeat("FAKE", 9), []string{"is § ok"}},
		{"github-token", githubToken(1)[:30], []string{"cut §…"}},
		{"aws-access-token", "AK" + "IA" + strings.Repeat("FAKE", 4), []string{"§", "id=§/20300101/us-east-1", "https://host.example/api/users/keys/§/details"}},
		{"anthropic-token", "sk-" + "ant-oat01-" + strong, []string{"key §."}},
		{"moltbook-api-key", "moltbook_" + strong[:24], []string{"my key is §."}},
		{"moltbook-secret-key", "moltbook_" + "sk_" + strong, []string{"my key is §."}},
		{"password", "your-" + weak, []string{"password=§"}},
		{"password", "your_" + random(4, base62[:52], 20), []string{"password=§"}},
		{"openai-api-key", "sk-" + strong, []string{"[§]"}},
		{"jwt", "ey" + "J" + strong + ".ey" + "J" + strong + "-_." + strong, []string{"id §, ok"}},
		{"private-key", pem("RSA PRIVATE"+" KEY", 5), []string{"a\n§\nb", `key: "§"`}},
		{"private-key", strings.ReplaceAll(pem("PRIVATE"+" KEY", 5), "\n", `\n`), []string{`{"k":"§\n"}`}},
		{"private-key", strings.ReplaceAll(pem("PGP PRIVATE"+" KEY BLOCK", 3), "\n", "\r\n10:00 app | "), []string{"§\r\nnext"}},
		{"private-key", pem("OPENSSH PRIVATE"+" KEY", 5)[:190], []string{"§", "§ was cut"}},
		{"url-password", weak, []string{"postgres://app:§@db:5432/x", "redis://:§@cache", "dial 'amqp://u:§@h' failed", "root:§@tcp(db:3306)/x", "smtp://me@corp.example:§@mail"}},
		{"url-password", "p@ss#w" + "0rd", []string{"mysql://u:§@db/x?a=b"}},
		{"url-password", "p@s/s#w" + "0rd", []string{"mysql://u:§@db/x?a=b", "mysql://u:§@db,https://me@host"}},
		{"url-password", "pa/ss#w" + "0rd", []string{"mysql://u:§@db/x?a=b"}},
		{"url-password", hex(40), []string{"https://§@git.example/x"}},
		{"password", weak, []string{
			"password=§", "DB_PASSWORD = §\n", "PGPASSWORD=§ psql", "password: §\r\n", `{"password":"§","a":1}`, `{\"password\": \"§\"}`, "'passwd' => '§',",
			"Server=x;Pwd=§;User Id=me", "?password=§&user=me", `dbPassword := "§"`, `env["DB_PASS"] = "§"`, "login --password § now", "--password=§", "<password>§</password>",
			"curl -u me:§ https://x", "curl \\\n  --user 'me:§' x", "- name: DB_PASSWORD\n  value: §\n", `{"name": "DB_PASSWORD", "value": "§"}`, `"a\npassword=§\nb"`, "(password=§)", "{Password:§ User:me}",
		}},
		{"password", weak, []string{
			"mysql -u root -p§ shop", "/usr/bin/mysqldump -p'§' shop | gzip", "mariadb \\\n  -p§", `{"command":"mysql -uroot -p§"}`, "sshpass -p § ssh -p 2222 host",
			"docker login -u me -p § registry.example",
			"redis-cli -" + "p 6379 -a § ping", `sqlcmd.exe -U sa -P "§"`, "ldapsearch -x -w §", "docker exec db mongosh -p §",
			`mysql -e "select 'a'; select 1 | 2" -p§`, "mysql -e 'use a;\nselect 1' -p§", `{"command":"mysql -e \"a; b\" -p§"}`,
		}},
		{"password", weak, []string{
			"\x1b[34;1m\"password\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"§\"\x1b[0m", "\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\n", `\u001b[36mpassword\u001b[0m=§`,
			"CREATE ROLE a WITH LOGIN PASSWORD '§';", "alter user a with encrypted password '§' valid until 'x'", "CREATE USER 'a'@'%' IDENTIFIED BY '§';",
			"ALTER USER a IDENTIFIED WITH caching_sha2_password BY '§'", "CREATE USER a IDENTIFIED BY §;", "CREATE LOGIN a WITH PASSWORD = N'§'", "SET PASSWORD = PASSWORD('§');",
			`psql -c "ALTER USER a PASSWORD '§'"`, "define('DB_PASSWORD', '§');", `define( "DB_PASSWORD", "§" )`, `props.put("db.password", "§")`, `source.setPassword("§")`,
			"requirepass §\n", "ENV DB_PASSWORD §", "git config --global sendemail.smtpPassword §", "setx DB_PASSWORD §", "gh secret set DB_PASSWORD --body §",
			"db:5432:shop:app:§\n", `<entry key="db.password">§</entry>`, "<name>db.password</name>\n<value>§</value>", `<Password encoding="none">§</Password>`, "password: |\n  §\nuser: me",
		}},
		{"password", weak, []string{
			"PGADMIN_PW=§", "MYSQLPASS: §", "X3_PSWD=§", "Connect-Db -User me -Password '§'", "keytool -list -storepass § -v", `#define DB_PASSWORD "§"`,
			`val password: String = "§"`, `def f(passwd: str = "§"):`, `let password: &str = "§";`, `if (password === "§") {`,
			`ConvertTo-SecureString "§" -AsPlainText -Force`, "$p = ConvertTo-SecureString -String '§' -AsPlainText",
		}},
		{"secret", strong, []string{`curl --oauth2-bearer "§" https://x`}},
		{"secret", strong, []string{"aws configure set aws_secret_access_key § --profile ci", "npm config set //registry.example/:_authToken §", `os.Setenv("API_TOKEN", "§")`}},
		{kubernetesSecret, "c2hv" + "cA==", []string{
			"data:\n  db: §\nkind: Secret\nmetadata:\n  name: web\n", "kind: Secret\r\nstringData:\r\n  a: \"§\"\r\n  b: |\r\n    §\r\n---\nkind: ConfigMap\ndata:\n  c: d\n",
			"items:\n- data:\n    a: §\n  kind: Secret\n- data:\n    a: b\n  kind: ConfigMap\n", `applied {"data":{"a":"§"},"kind":"Sec` + `ret"}`,
		}},
		{cardNumber, "4111" + strings.Repeat(" 1111", 3), []string{"§", "paid by §.", "card § 1228", "order 12, §"}},
		{cardNumber, "3782" + "82246310005", []string{"§", "pan=§&cvv=1", "charged § twice"}},
		{socialSecurityNumber, "123-45-" + "6789", []string{"§", "Ann, §, 1970"}},
		{socialSecurityNumber, "12345" + "6789", []string{"SSN: §", "social security number §"}},
		{"password", "sword" + "fish", []string{"machine a.example\n  login app\n  password §\n", "machine a.example login app password § account b", "mysql -p§ shop", "password: §", "password=§ user=me", "password: § # old"}},
		{"password", `correct horse \" battery`, []string{`password = "§" # x`}},
		{"password", "a&b;c,$d" + "(1!", []string{"PASSWORD=§ x"}},
		{"password", random(1, base62, 5000), []string{"password=§ x", `password="§"`}},
		{"secret", strong, []string{"api_key=§", "X-Api-Key: §", "token: §", "AWS_SECRET_ACCESS_KEY=§", "?key=§&q=1", `"auth": "§"`, "_authToken=§", "AccountKey=§;Suffix=x", "SECRET_KEY_BASE=§", "the password is § ok"}},
		{"secret", hex(32), []string{"DATADOG_KEY=§", "client_secret: §", "--token §"}},
		{"secret", "my-signing-" + "phrase", []string{"JWT_SECRET=§"}},
		{"authorization", strong, []string{"Authorization: Bearer §", `-H "authorization: token §" x`, "sent Bearer § twice", `"Authorization": ["Basic §"]`, "Proxy-Authorization: §"}},
		{"cookie", strong, []string{"Cookie: theme=dark; sid=§; a=b", "Set-Cookie: s=§; Path=/; Expires=Wed, 21 Oct 2030 07:28:00 GMT"}},
	} {
		for _, text := range c.texts {
			want := strings.ReplaceAll(text, "§", MarkerStart+c.rule+"]")
			if got := Text(strings.ReplaceAll(text, "§", c.secret)); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func ordinaryTexts() []string {
	uuid := "3f2b8c1e-9d4a-4e6f-b7a1-5c0d2e8f9a34"
	return []string{
		"", uuid, hex(40), "commit: " + hex(40), `"session_id": "smoke-001"`, `"key": "` + uuid + `"`, "cache_key=" + hex(64), "cache-key-" + hex(32), "new_key: " + uuid,
		"sentry_release=" + hex(64), "nginx:1.27@sha256:" + hex(64), "docker-pullable://nginx:1.27@sha256:" + hex(64), "registry.example/token:" + hex(40),
		"/home/me/.ssh/id_rsa", "PWD=/home/me/src", "open /etc/passwd: permission denied", "git@github.com:a/b.git", "ssh://git@host:22/a", "https://host:8080/@scope/a",
		"https://example.org/a:b@c", "postgres://app:${DB_PASSWORD}@db", "password: $DB_PASSWORD", "password: {{ .Values.password }}", `password = "<your password>"`, "password=****",
		"password: string", "Password: cfg.Password,", "password = input()", `log("password: " + p + "x")`, "invalid password: too short", "if password == other {", "f(password=password)",
		"--- PASS: TestLogin (0.00s)", "max_tokens=100000000", "token_count: 12345678", "next_page_token=" + random(1, base62, 30), "--password PASSWORD", "Bearer authentication",
		"secretName: tls-cert-2030\nsecret: my-tls-v2\nsecretKey: db-password\nautomountServiceAccountToken: false\nkey: app.kubernetes.io/name\n",
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n", "- name: LOG_LEVEL\n  value: verbose",
		`typeof password === "string"`, `password == ""`, "password: str = other", "  -password string", "Connect-Db -Password $secure", "ConvertTo-SecureString $plain -AsPlainText",
		"mysql -u root -p shop_db", "mysql -p$DB_PASSWORD", "docker run --name mongo -p 27017:27017 x",
		"mkdir -" + "p build/out", "find src/login -" + "print0",
		"mysql shop && cp -pr a b", "mongosh -p --quiet", "mysql shop\nfind . -" + "print0",
		`"a password": {"Basic", 1}`, "SECRET_NAME=production-database-2", "TOKEN_BUCKET=requests-per-minute", "SIGNING_KEY_ID=" + hex(40), "PUBLIC_KEY=" + hex(64), "CACHE_KEY=" + hex(64),
		"Authorization: Bearer YOUR_API_KEY", `api_key = "paste-token-here"`, "Passwords: argon2id, never bcrypt.", "password: PBKDF2-SHA256", "passwords: bcrypt",
		`"password": "Password",`, `"forgot_password": "Forgot your password?",`, `"check-password": "2.1.0",`, `"hash-password": "^1.2.0-beta.1"`, `"password": "Mot de passe"`,
		`"password": "パスワード"`, `"wrongPassword": "Das stimmt nicht"`, `password: "The password must be longer"`, "The password must have twelve characters.",
		"SELECT password FROM users WHERE name = 'app';", `select("password", "email")`, "each is identified by 'name'", "define('DB_HOST', 'db.example.com');",
		"aws configure set region eu-west-1", "password reset\n", "kind: ConfigMap\ndata:\n  kind: Secret\n", "order 2024-000123", "order_id=4111" + "111111111111", "0.4111" + "111111111111",
		"part 123-45-" + "6789", "555-123-4567", "1700000000000", "123456789", "4111 1111 1111 1112", "2024-12-01 10:00:00",
		"moltbook_verify_" + hex(32), "moltbook_agent_governance_and_its_limits",
		"docker run -u 1000:1000 x", "AK" + "IA" + strings.Repeat("FAKE", 3), "task-runner-for-the-nightly-build", "persona_production_cluster_settings_file", "gh" + "p_" + strings.Repeat("x", 36),
		pem("CERTIFICATE", 20), "starts with -----BEGIN PRIVATE" + " KEY----- and ends with -----END PRIVATE KEY-----", "h1:" + random(2, base62+"+/", 43) + "=",
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range ordinaryTexts() {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, func() { Text(record); Field("session_id", "smoke-001") }); n != 0 {
		t.Errorf("got %v allocations, want none", n)
	}
}

func TestField(t *testing.T) {
	twice := strings.Repeat("hunter2", 2)
	for _, c := range [][3]string{
		{"User.password", "two words", "[REDACTED:password]"},
		{"apiKey", twice, "[REDACTED:secret]"},
		{"tokens[0].token", twice, "[REDACTED:secret]"},
		{"token", githubToken(1), "[REDACTED:github-pat]"},
		{"password", "horse " + githubToken(1), "[REDACTED:password]"},
		{"note", "a " + githubToken(1), "a [REDACTED:github-pat]"},
		{"Authorization", "Bearer " + twice, "Bearer [REDACTED:authorization]"},
		{"password_file", twice, twice},
		{"password", "", ""},
	} {
		if got := Field(c[0], c[1]); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestGoroutinesShareTheRules(t *testing.T) {
	var group sync.WaitGroup
	for i := range uint64(8) {
		group.Go(func() {
			if got := string(JSON([]byte(`["np` + "m_" + random(i, base62, 36) + `"]`))); got != `["[REDACTED:npm-access-token]"]` {
				t.Errorf("got %s", got)
			}
		})
	}
	group.Wait()
}

func FuzzText(f *testing.F) {
	for _, text := range append(ordinaryTexts(), githubToken(1), pem("PRIVATE"+" KEY", 1), "mysql -p§; sshpass -p '§' x", "a://b:§@g Cookie: a="+hex(20), "curl -u a:§ <pwd>§</pwd> Authorization: Basic "+hex(12)) {
		f.Add("password", strings.ReplaceAll(text, "§", "abcd"))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		end := 0
		for _, found := range Find(text) {
			if found.Start < end || found.End <= found.Start || found.End > len(text) {
				t.Fatalf("%v is out of place in %q", found, text)
			}
			end = found.End
		}
		if once := Field(name, text); Field(name, once) != once || Text(once) != once {
			t.Fatalf("%q changes again", once)
		}
		if secret := githubToken(9); strings.Contains(Text(text+" "+secret+" "+name), secret[4:]) {
			t.Fatalf("a token survives after %q", text)
		}
	})
}
