package tasks

import (
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func FuzzTox(f *testing.F) {
	f.Add("[tox]\nenvlist = py{39,310}-a, b\n[testenv]\nchangedir = x\ncommands =\n a: t {posargs:{[s]k}} \\\n c\n[s]\nk = {env:A:b}")
	f.Add("env_list = ['a']\nenv.a.commands = [['t', {replace = 'posargs', default = ['x']}]]")
	f.Fuzz(func(t *testing.T, text string) {
		for _, config := range []Tox{ParseToxINI(text), ParseToxTOML(text)} {
			envs := config.DefaultEnvs()
			if len(envs) == 0 || len(envs) > maxEnvs {
				t.Fatalf("%d environments", len(envs))
			}
			for _, command := range config.Commands(envs[0], "") {
				if command.Line == "" {
					t.Errorf("an empty command in %s", envs[0])
				}
			}
		}
	})
}

func FuzzNoxfile(f *testing.F) {
	f.Add("A = ['a']\n@nox.session(name='t')\ndef t(s):\n  s.chdir('d')\n  s.run('x', *A, *(s.posargs or ['b']), env={'K': 'v'})\n")
	f.Fuzz(func(t *testing.T, text string) {
		if sessions := ParseNoxfile(text); len(sessions) > maxSessions {
			t.Errorf("%d sessions", len(sessions))
		}
	})
}

func FuzzPoe(f *testing.F) {
	f.Add("[tool.poe.tasks]\na = {deps = ['b'], sequence = [{cmd = 'x'}, {ref = 'b'}, {shell = 'y'}], env = {K = 'v'}}")
	f.Fuzz(func(t *testing.T, text string) {
		var config Poe
		if toml.Unmarshal([]byte(text), &config) != nil {
			return
		}
		if _, isKnown := config.Commands("a", ""); isKnown && config.Tool.Poe.Tasks["a"] == nil {
			t.Error("a task that is not there is known")
		}
	})
}

func FuzzHatch(f *testing.F) {
	f.Add("[envs.default.scripts]\na = ['x {args:b} {env:K:v}', '- y']\n[envs.t]\ntemplate = 'default'\nenv-vars = {K = '{root}'}")
	f.Fuzz(func(t *testing.T, text string) {
		var config Hatch
		if toml.Unmarshal([]byte(text), &config) != nil {
			return
		}
		if _, isKnown := config.Env("t").Commands("a", ""); isKnown && len(config.Envs)+len(config.Tool.Hatch.Envs) == 0 {
			t.Error("a script that is not there is known")
		}
	})
}
