package scrub

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Each prefix is written in two parts, and is tried with bodies of several lengths.
func TestEveryCommonKindOfSecretIsFound(t *testing.T) {
	capitals, token := base62[26:], base62+"_-"
	for _, kind := range []struct {
		prefixes, alphabet string
		lengths            []int
	}{
		{"AK|IA AS|IA AG|PA AI|DA AR|OA AI|PA AN|PA AN|VA AS|CA", capitals, []int{16}},
		{"ATA|TT3", token + "=", []int{180, 186, 215, 250}},
		{"gh|p_ gh|o_ gh|s_ gh|u_ gh|r_ github|_pat_ sk|_live_ sk|_test_ rk|_ rk|_live_ pp|lx- sk|-", base62, []int{20, 24, 36, 48, 82, 120}},
		{"gl|pat- sk|-proj- sk|-ant- sk|-ant-api03- AI|za nv|api- S|G.", token, []int{20, 26, 35, 48, 95}},
		{"xo|xb- xo|xa- xo|xp- xo|xr- xo|xs- xo|xo-", base62 + "-", []int{20, 50}},
		{"S|K A|C", "0123456789abcdef", []int{32}},
		{"ke|y-", base62, []int{32}},
		{"MY_KEY|= KEY|= API_TOKEN|= TOKEN_FOR_CI|= SECRET_THING|= APP_SECRET|= DB_PASSWORD|= PASSWORD_ADMIN|= MAPS_KEY_2|= SSHKEY|=", base62, []int{16, 24, 40}},
		{"MY_KEY|= SECRET_THING|=", "0123456789abcdef", []int{40}},
	} {
		for prefix := range strings.FieldsSeq(strings.ReplaceAll(kind.prefixes, "|", "")) {
			const tries = 40
			missed := 0
			for _, length := range kind.lengths {
				for seed := range uint64(tries) {
					body := random(seed, kind.alphabet, length)
					if clean := Text("we use " + prefix + body + " for now"); strings.Contains(clean, body[4:12]) || strings.Contains(clean, body[length-8:]) {
						missed++
						t.Logf("missed %s%s", prefix, body)
					}
				}
			}
			if missed > 0 {
				t.Errorf("%s: missed %d of %d", prefix, missed, tries*len(kind.lengths))
			}
		}
	}
	for _, secret := range []string{
		"S" + "G." + random(1, base62, 22) + "." + random(2, base62, 43), "ey" + "J" + random(1, base62, 20) + "." + random(2, base62, 40) + "." + random(3, base62, 43),
		pem("EC PRIVATE"+" KEY", 3), "rk" + "_" + strings.Repeat("FAKE", 6), "AI" + "za" + strings.Repeat("FAKE", 9), "gl" + "pat-" + strings.Repeat("FAKE", 5),
	} {
		if found := Find("use " + secret + " now"); len(found) != 1 || found[0].End-found[0].Start != len(secret) {
			t.Errorf("%.8s…: found %v", secret, found)
		}
	}
}

func TestRandomTextIsFlaggedAndKept(t *testing.T) {
	for text, flagged := range map[string]bool{
		base62[:32]: true, base62[:31]: false, base62[:23] + base62[:23]: true, base62[:22] + base62[:22]: false,
		hex(64): false, random(1, base62, 512): true, random(1, base62, 513): false,
	} {
		sightings := Survey([]byte("see " + text + "."))
		if flagged != slices.Equal(sightings, []Sighting{{Offset: 4, Rule: Entropy}}) || !flagged && sightings != nil || Text(text) != text {
			t.Errorf("%s: got %v", text, sightings)
		}
	}
}

func TestSurveyNamesPlacesAndNoValue(t *testing.T) {
	document := fmt.Sprintf(`{"answer": "%s and [REDACTED:jwt]", "tags": ["a", %q], "more": {%q: [[%[2]q]], %[2]q: %[1]q}}`, githubToken(1), base62[:32], githubToken(2))
	var got []string
	for _, s := range Survey([]byte(document)) {
		got = append(got, s.Path+" "+s.Rule+" "+s.Confidence())
	}
	want := []string{
		"answer github-pat high", "tags[1] entropy medium", "more.[REDACTED:github-pat] github-pat high",
		"more.[REDACTED:github-pat][0][0] entropy medium", "more.… entropy medium", "more.… github-pat high",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Survey([]byte("cut short " + githubToken(1))); !slices.Equal(got, []Sighting{{Offset: 10, Rule: "github-pat"}}) {
		t.Errorf("got %v", got)
	}
}

func TestAPlaceIsShortHoweverDeep(t *testing.T) {
	const depth, secrets = 9000, 3000
	sightings := Survey([]byte(strings.Repeat("[", depth) + strings.Repeat(`"`+githubToken(1)+`",`, secrets) + "0" + strings.Repeat("]", depth)))
	if len(sightings) != secrets || sightings[0].Path != strings.Repeat("[0]", deepestPath)+"…" {
		t.Errorf("got %d sightings, the first at %.100s", len(sightings), sightings[0].Path)
	}
}
