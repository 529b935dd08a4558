package scrub

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// isVersion reports whether a text is a version or a range of them, as under the name of a package.
func isVersion(text string) bool {
	number := strings.TrimLeft(text, "^~<>=v ")
	end := skip(number, 0, func(c byte) bool { return isDigit(c) || c == '.' || c == 'x' || c == '*' })
	dots := strings.Count(number[:end], ".")
	if !isDigit(byteAt(number, 0)) || dots != 2 && (dots != 1 || number == text) {
		return strings.HasPrefix(text, "workspace:")
	}
	for part := range strings.SplitSeq(number[:end], ".") {
		if part == "" || len(part) > 3 {
			return false
		}
	}
	rest := number[end:]
	stage := strings.TrimPrefix(rest, "-")
	return rest == "" || rest[0] == ' ' || rest[0] == ',' || among(stage[:skip(stage, 0, isLetter)], " alpha beta rc next canary dev pre snapshot ")
}

// wordsForPassword are in lower case. A label in any of these languages uses one.
var wordsForPassword = [...]string{
	"password", "passphrase", "passwort", "kennwort", "mot de passe", "contraseña", "contrasenya", "senha", "palavra-passe", "wachtwoord", "lösenord", "passord",
	"adgangskode", "salasana", "hasło", "hasła", "heslo", "geslo", "lozinka", "jelszó", "parola", "parolă", "şifre", "kata sandi", "mật khẩu",
	"пароль", "пароля", "парола", "κωδικός", "סיסמה", "كلمة المرور", "رمز عبور", "पासवर्ड", "รหัสผ่าน", "密码", "密碼", "パスワード", "비밀번호",
}

// isLabel reports whether a text under a name is words for a person to read, as in a file of translations.
func isLabel(name, text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	phrase := strings.Contains(text, " ") || first >= utf8.RuneSelf && !some(text, isAlnum)
	for word := range strings.FieldsSeq(text) {
		if some(word, isDigit) && some(word, isLetter) {
			return false
		}
	}
	if !phrase && (!unicode.IsUpper(first) || some(text, isDigit)) {
		return false
	}
	lower := strings.ToLower(text)
	for _, word := range wordsForPassword {
		if strings.TrimRight(lower, ":* ") == word || phrase && strings.Contains(lower, word) && (!unicode.IsLower(first) || isSentence(text)) {
			return true
		}
	}
	for range 4 {
		var word string
		name, word = lastWord(name)
		if phrase && among(word, " forgot forgotten reset invalid wrong incorrect enter show hide change missing label placeholder error hint lost weak empty ") {
			return true
		}
	}
	return phrase && unicode.IsUpper(first) && strings.HasSuffix(text, ".") && isSentence(text)
}

func isSentence(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if among(word, " the your must for not be should enter invalid wrong incorrect required ") {
			return true
		}
	}
	return false
}
