package template

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/files"
)

// A toolchain is what the build files at a project's root show. Nothing is run to find it.
type toolchain struct{ languages, build, test []string }

func (t *toolchain) add(language, build, test string) {
	if language != "" && !slices.Contains(t.languages, language) {
		t.languages = append(t.languages, language)
	}
	if build != "" {
		t.build = append(t.build, "`"+build+"`")
	}
	if test != "" {
		t.test = append(t.test, "`"+test+"`")
	}
}

func when(holds bool, command string) string {
	if holds {
		return command
	}
	return ""
}

func detect(dir string) (t toolchain) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return t
	}
	defer root.Close()
	has := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			found, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
			return found != nil
		})
	}
	read := func(name string) []byte {
		text, _, _ := files.ReadRegular(root, name, 1<<20) // what cannot be read shows nothing
		return bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	says := func(name, pattern string) bool { return regexp.MustCompile(pattern).Match(read(name)) }
	t.add("", when(says("Makefile", `(?m)^build\s*:`), "make build"), when(says("Makefile", `(?m)^test\s*:`), "make test"))
	gradle := cmp.Or(when(has("gradlew"), "./gradlew"), "gradle")
	for _, kind := range [][4]string{
		{"go.mod", "Go", "go build ./...", "go test ./..."},
		{"Cargo.toml", "Rust", "cargo build", "cargo test"},
		{"pom.xml", "Java", "mvn package", "mvn test"},
		{"build.gradle*", cmp.Or(when(has("src/main/kotlin"), "Kotlin"), "Java"), gradle + " build", gradle + " test"},
		{"*.csproj", "C#", "dotnet build", "dotnet test"},
		{"Package.swift", "Swift", "swift build", "swift test"},
		{"mix.exs", "Elixir", "mix compile", "mix test"},
		{"CMakeLists.txt", "C or C++", "cmake -B build && cmake --build build", when(says("CMakeLists.txt", `enable_testing|CTest`), "ctest --test-dir build")},
		{"Gemfile", "Ruby", "", when(says("Gemfile", "rspec"), "bundle exec rspec")},
		{"composer.json", "PHP", "", when(says("composer.json", "phpunit"), "vendor/bin/phpunit")},
		{"project.godot", "Godot", "", ""},
	} {
		if has(kind[0]) {
			t.add(kind[1], kind[2], kind[3])
		}
	}
	if has("pyproject.toml", "setup.py", "requirements*.txt") {
		usesPytest := has("pytest.ini", "conftest.py", "tests/conftest.py") || says("pyproject.toml", "pytest") || says("requirements.txt", "pytest") || says("requirements-dev.txt", "pytest")
		t.add("Python", "", when(usesPytest, when(has("uv.lock"), "uv run ")+when(has("poetry.lock"), "poetry run ")+"pytest"))
	}
	if has("package.json") {
		var manifest struct {
			Scripts map[string]string `json:"scripts"`
		}
		_ = json.Unmarshal(read("package.json"), &manifest) // then it has no scripts
		run := cmp.Or(when(has("pnpm-lock.yaml"), "pnpm"), when(has("yarn.lock"), "yarn"), when(has("bun.lock*"), "bun"), "npm") + " run "
		hasTests := manifest.Scripts["test"] != "" && !strings.Contains(manifest.Scripts["test"], "no test specified")
		t.add(cmp.Or(when(has("tsconfig.json"), "TypeScript"), "JavaScript"), when(manifest.Scripts["build"] != "", run+"build"), when(hasTests, run+"test"))
	}
	return t
}
