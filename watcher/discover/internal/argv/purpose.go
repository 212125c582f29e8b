package argv

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

// quietCommands do not build, lint or test, or are of a kind that is never listed: they install, publish,
// scan for known holes, or check links and commit messages. Each is a program, or a program and its first word.
const quietCommands = `. source cd exit return trap set unset shift eval command type hash which test [ true false :
	sleep echo printf cat ls find grep sed awk tee tr cut sort head tail wc xargs read chmod ln tar zip unzip gzip date
	rm rmdir rimraf del del-cli premove mkdir mkdirp make-dir touch cp mv shx cpy copyfiles ncp cpx install clear
	git gh curl wget open xdg-open kill husky patch-package pip pip3 brew apt-get rustup twine
	go:mod go:get go:install go:generate go:clean go:env go:list go:work go:fmt go:fix go:tool:cover
	cargo:install cargo:clean cargo:fetch cargo:update cargo:publish cargo:bench cargo:audit cargo:deny
	uv:sync uv:pip uv:venv uv:lock poetry:install poetry:lock pipenv:install pdm:install composer:install
	python:-m:pip python3:-m:pip python:-m:venv python3:-m:venv playwright:install mix:deps.get
	docker docker-compose podman podman-compose kubectl kind minikube vagrant wait-on psql createdb pg_ctl mysql
	redis-server redis-cli mongod supabase alembic knex sequelize dbmate goose migrate prisma
	codecov coveralls goveralls genhtml lcov goreleaser dpkg-deb fakeroot:dpkg-deb cargo:fuzz
	coverage:combine coverage:erase coverage:html coverage:json coverage:lcov coverage:report coverage:xml
	cargo:llvm-cov:clean cargo:llvm-cov:report cs2pr
	gosec govulncheck bandit safety pip-audit snyk trivy gitleaks semgrep osv-scanner nancy zizmor
	lychee linkinator markdown-link-check commitlint
	export env printenv uname whoami nproc df du free lscpu tree jq yq md5sum sha256sum base64 wait ulimit sysctl
	apt apk dnf yum snap choco add-apt-repository corepack nvm fnm volta asdf mise pyenv conda mamba micromamba gem
	bundle:install pipx:install uv:python uv:tool:install uv:export uv:cache uv:tree poetry:config poetry:env
	poetry:self cargo:binstall cargo:tree cargo:metadata cargo:generate-lockfile cargo:-V rustc:-vV rustc:-V node:-v
	python:-V deno:install deno:cache deno:coverage deno:bench deno:publish deno:upgrade composer:update
	composer:config composer:require systemctl service pkg-pr-new semantic-release changeset changelogen nx-cloud
	gotestfmt tparse
	hatch:env hatch:version hatch:publish hatch:python hatch:dep hatch:clean
	gocover-cobertura go-junit-report benchstat cargo:outdated composer:remove javac:-version java:-version 7z`

// IsQuiet reports whether a command is of a kind that is never named as not checked.
func IsQuiet(args []string) bool {
	name := filepath.Base(args[0])
	if StartsChecks(args) || checksOwnFiles(args) {
		return false
	}
	if name == "sphinx-build" && list.HasAny(args, "linkcheck clean") {
		return true
	}
	isManager := list.Has("npm pnpm yarn bun", name)
	if isManager && !list.HasAny(args, "dlx x") {
		parsed := ParseManagerCall(name, args[1:])
		const queries = "config set cache store list ls info why"
		if parsed.IsOwnCommand() || (parsed.Verb == "" && list.Has(queries, parsed.Rest[0])) {
			return true
		}
	}
	for _, word := range args[1:min(3, len(args))] {
		if list.Has(quietCommands, name) {
			return true
		}
		name += ":" + word
	}
	return list.Has(quietCommands, name) || Find(args, "--version --help -bench -fuzz") != ""
}

// IsInstalledPath tells a tool that is named by its path from a project's own script of the same name.
func IsInstalledPath(program string) bool {
	return list.Has("gradlew mvnw", filepath.Base(program)) || strings.HasPrefix(program, "/usr/") ||
		slices.ContainsFunc([]string{"node_modules/", "vendor/bin/", "venv/bin/"},
			func(folder string) bool { return strings.Contains(program, folder) })
}

// StartsChecks reports whether a program that mostly sets up runs a check, as in docker compose run app pytest.
func StartsChecks(args []string) bool {
	if !list.Has("docker docker-compose podman podman-compose conda mamba micromamba mise", args[0]) {
		return false
	}
	if Find(args, "--exit-code-from --abort-on-container-exit") != "" {
		return true
	}
	started := Values(args, "--target")
	if at := slices.IndexFunc(args, func(word string) bool { return list.Has("run exec", word) }); at >= 0 {
		started = args[at:]
	}
	const checkWords = "test tests lint check pytest phpunit rspec jest tox"
	isTask := args[0] == "mise" && list.HasAny(started, "ci build")
	isCheck := isTask || list.HasAny(list.WordsOf(strings.Join(started, " ")), checkWords)
	return isCheck && !list.HasAny(args, "-d --detach")
}

// checksOwnFiles reports whether a program that mostly sets up is asked to check the project's files for it.
func checksOwnFiles(args []string) bool {
	return list.Has("uv poetry pdm prisma alembic", args[0]) && list.HasAny(args[1:], "--check validate check") &&
		!list.HasAny(args, "pip run")
}
