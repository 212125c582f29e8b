package ci

import (
	"cmp"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// actions gives the command that a well-known action comes down to. {name} is an input, and {name=text} has a default.
var actions = map[string]string{
	"golangci/golangci-lint-action":        "golangci-lint run {args}",
	"reviewdog/action-golangci-lint":       "golangci-lint run {golangci_lint_flags}",
	"dominikh/staticcheck-action":          "staticcheck ./...",
	"astral-sh/ruff-action":                "ruff {args=check} {src=.}",
	"chartboost/ruff-action":               "ruff {args=check} {src=.}",
	"psf/black":                            "black {options=--check --diff} {src=.}",
	"isort/isort-action":                   "isort {configuration=--check-only --diff} {sort-paths=.}",
	"py-actions/flake8":                    "flake8 {args} {path=.}",
	"jakebailey/pyright-action":            "pyright {extra-args}",
	"pre-commit/action":                    "pre-commit run {extra_args=--all-files}",
	"tox-dev/action-pre-commit-uv":         "pre-commit run {extra_args=--all-files}",
	"j178/prek-action":                     "pre-commit run {extra-args=--all-files}",
	"crate-ci/typos":                       "typos {files} {config?--config}",
	"codespell-project/actions-codespell":  "codespell {skip?--skip} {ignore_words_list?-L} {ignore_words_file?-I} {path}",
	"davidanson/markdownlint-cli2-action":  "markdownlint-cli2 {config?--config} {globs?}",
	"ibiqlik/action-yamllint":              "yamllint {config_file?-c} {file_or_dir=.}",
	"raven-actions/actionlint":             "actionlint {flags}",
	"reviewdog/action-actionlint":          "actionlint {actionlint_flags}",
	"docker://rhysd/actionlint":            "actionlint",
	"dprint/check":                         "dprint check {config-path?--config}",
	"actions-rs/cargo":                     "cargo {command} {args}",
	"clechasseur/rs-cargo":                 "cargo {command} {args}",
	"actions-rs/clippy-check":              "cargo clippy {args}",
	"actions-rust-lang/rustfmt":            "cargo fmt --all --check",
	"gradle/gradle-build-action":           "./gradlew {arguments=--version}",
	"nick-fields/retry":                    "{command}",
	"wandalen/wretry.action":               "{command}",
	"nick-invision/retry":                  "{command}",
	"coactions/setup-xvfb":                 "xvfb-run {run}",
	"cypress-io/github-action":             "cypress run",
	"ludeeus/action-shellcheck":            "action-shellcheck",
	"hadolint/hadolint-action":             "hadolint {dockerfile=Dockerfile}",
	"super-linter/super-linter":            "super-linter",
	"github/super-linter":                  "super-linter",
	"oxsecurity/megalinter":                "mega-linter-runner",
	"autofix-ci/action":                    "git commit",
	"stefanzweifel/git-auto-commit-action": "git commit",
	"endbug/add-and-commit":                "git commit",
	"peter-evans/create-pull-request":      "git commit",

	"dtolnay/rust-toolchain":                 "rustup default {toolchain={ref}}",
	"actions-rs/toolchain":                   "rustup default {toolchain}",
	"actions-rust-lang/setup-rust-toolchain": "rustup default {toolchain}",
	"hecrj/setup-rust-action":                "rustup default {rust-version}",
}

// serviceWords name an action that starts a service.
const serviceWords = `postgres postgresql mysql mariadb redis mongodb elasticsearch rabbitmq kafka localstack kind
	minikube k3d k3s compose`

// loginActions log in to a cloud. Tests after one would use the user's own account.
const loginActions = `aws-actions/configure-aws-credentials azure/login azure/k8s-set-context google-github-actions/auth
	google-github-actions/get-gke-credentials hashicorp/vault-action digitalocean/action-doctl`

// placeholder matches {name}, {name=default} and {name?flag}. The last gives each line of the input as one word.
var placeholder = lazy.Regexp(`\{([\w-]+)(?:([=?])([^{}]*))?\}`)

func (r *reader) readAction(job *Job, step value, f frame) {
	uses := step.at("uses")
	name, ref, _ := strings.Cut(strings.ToLower(uses.text), "@")
	if image, isImage := strings.CutPrefix(name, "docker://"); isImage {
		image, _, _ = strings.Cut(image, ":")
		name = "docker://" + image
	}
	job.HasServices = job.HasServices || namesAny(name, serviceWords) || list.Has(loginActions, name)
	command, isKnown := actions[strings.TrimSuffix(name, "/slim")]
	if !isKnown && Deploys(name) {
		command = "deploy"
	} else if !isKnown {
		return
	}
	input := func(name string) string { return strings.TrimSpace(f.scope.fillIn(step.at("with", name).text)) }
	script := placeholder().ReplaceAllStringFunc(strings.ReplaceAll(command, "{ref}", ref), func(found string) string {
		parts := placeholder().FindStringSubmatch(found)
		given := input(parts[1])
		switch {
		case parts[2] == "?":
			return quotedLines(parts[3], given)
		case parts[1] == "command":
			return given
		}
		return strings.ReplaceAll(cmp.Or(given, parts[3]), "\n", " ")
	})
	if input("only-new-issues") == "true" {
		script += " --new"
	}
	// The defaults of a job are for its scripts alone.
	f.dir = cmp.Or(input("working-directory"), input("workdir"))
	f.shell = ""
	job.Steps = append(job.Steps, r.stepOf(job, step, script, uses.line, f))
}

func quotedLines(flag, text string) (words string) {
	for line := range strings.Lines(text) {
		words += " " + flag + " '" + strings.ReplaceAll(strings.TrimSpace(line), "'", `'\''`) + "'"
	}
	return words
}
