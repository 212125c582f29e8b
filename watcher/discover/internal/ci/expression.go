package ci

// GitHub's expressions are worked out on text. A value that only a run could tell holds Unknown,
// and so does whatever depends on it.

import (
	"strconv"
	"strings"

	"marker-watch-mcp/results/lazy"
)

// maxTokens bounds one expression, and with it the depth of its brackets.
const maxTokens = 500

var (
	embedded = lazy.Regexp(`\$\{\{((?:'[^']*'|[^'])*?)\}\}`)
	token    = lazy.Regexp(`'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S`)
)

// A scope holds what expressions can name, in lower case, as in "matrix.os".
type scope map[string]string

// lookUp gives "" for a name that is missing from a context that is wholly known.
func (s scope) lookUp(name string) string {
	name = strings.ToLower(name)
	if text, found := s[name]; found {
		return text
	}
	context, _, _ := strings.Cut(name, ".")
	switch context {
	case "secrets":
		return Secret
	case "matrix", "inputs":
		return s[context]
	}
	if strings.Contains(name, ".label") || strings.HasPrefix(name, "github.event.inputs.") {
		return ""
	}
	return Unknown
}

// fillIn replaces each ${{ }} of a text.
func (s scope) fillIn(text string) string {
	size := len(text)
	filled := embedded().ReplaceAllStringFunc(text, func(found string) string {
		result := s.evaluate(found[len("${{") : len(found)-len("}}")])
		size += len(result)
		if size > maxText {
			return Unknown
		}
		return result
	})
	return filled
}

// mayHold reports whether a condition is true, or cannot be worked out.
func (s scope) mayHold(condition string) bool {
	if strings.Contains(condition, "${{") {
		return !isFalse(strings.TrimSpace(s.fillIn(condition)))
	}
	return condition == "" || !isFalse(s.evaluate(condition))
}

func isFalse(text string) bool   { return text == "" || text == "false" || text == "0" }
func isUnknown(text string) bool { return strings.Contains(text, Unknown) }

func (s scope) evaluate(expression string) string {
	e := &evaluator{scope: s, tokens: token().FindAllString(expression, maxTokens+1)}
	if len(e.tokens) > maxTokens {
		return Unknown
	}
	result := e.either()
	if len(e.tokens) > 0 {
		return Unknown
	}
	return result
}

type evaluator struct {
	scope  scope
	tokens []string
}

func (e *evaluator) take(wanted string) bool {
	if len(e.tokens) == 0 || e.tokens[0] != wanted {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *evaluator) either() string {
	left := e.both()
	for e.take("||") {
		right := e.both()
		if isFalse(left) {
			left = right
		}
	}
	return left
}

func (e *evaluator) both() string {
	left := e.comparison()
	for e.take("&&") {
		right := e.comparison()
		if !isFalse(left) && (!isUnknown(left) || isFalse(right) || right == Secret) {
			left = right
		}
	}
	return left
}

func (e *evaluator) comparison() string {
	left := e.operand()
	for _, operator := range []string{"==", "!=", "<", "<=", ">", ">="} {
		if e.take(operator) {
			return compare(left, operator, e.operand())
		}
	}
	return left
}

func compare(left, operator, right string) string {
	if isUnknown(left + right) {
		return Unknown
	}
	isEqual := strings.EqualFold(left, right) || (isFalse(left) && isFalse(right))
	if operator == "==" || operator == "!=" {
		return strconv.FormatBool(isEqual == (operator == "=="))
	}
	a, leftErr := strconv.ParseFloat(left, 64)
	b, rightErr := strconv.ParseFloat(right, 64)
	switch {
	case leftErr != nil || rightErr != nil:
		return "false"
	case a == b:
		return strconv.FormatBool(strings.HasSuffix(operator, "="))
	}
	return strconv.FormatBool((a < b) == (operator[0] == '<'))
}

func (e *evaluator) operand() string {
	if len(e.tokens) == 0 {
		return Unknown
	}
	word := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch {
	case word == "!":
		return compare(e.operand(), "==", "false")
	case word == "(":
		inner := e.either()
		e.take(")")
		return inner
	case len(word) > 1 && word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case word == "null":
		return ""
	case word == "true" || word == "false" || strings.Trim(word, "-.0123456789") == "":
		return word
	case e.take("("):
		return apply(strings.ToLower(word), e.arguments())
	}
	for e.take("[") {
		word += "." + e.either()
		e.take("]")
	}
	return e.scope.lookUp(word)
}

func (e *evaluator) arguments() (arguments []string) {
	for len(e.tokens) > 0 && !e.take(")") {
		arguments = append(arguments, e.either())
		e.take(",")
	}
	return arguments
}

// apply calls a function as a run would in which nothing has failed.
func apply(function string, arguments []string) string {
	switch {
	case function == "always" || function == "success":
		return "true"
	case function == "failure" || function == "cancelled":
		return "false"
	case function == "format" && len(arguments) > 0:
		return format(arguments[0], arguments[1:])
	case function == "fromjson" && len(arguments) == 1:
		// As text, a list still serves contains.
		return arguments[0]
	case len(arguments) != 2 || isUnknown(arguments[0]+arguments[1]):
		return Unknown
	}
	whole := strings.ToLower(arguments[0])
	part := strings.ToLower(arguments[1])
	switch function {
	case "contains":
		return strconv.FormatBool(strings.Contains(whole, part))
	case "startswith":
		return strconv.FormatBool(strings.HasPrefix(whole, part))
	case "endswith":
		return strconv.FormatBool(strings.HasSuffix(whole, part))
	}
	return Unknown
}

func format(text string, arguments []string) string {
	for i, argument := range arguments {
		mark := "{" + strconv.Itoa(i) + "}"
		if len(text)+strings.Count(text, mark)*len(argument) > maxText {
			return Unknown
		}
		text = strings.ReplaceAll(text, mark, argument)
	}
	return text
}
