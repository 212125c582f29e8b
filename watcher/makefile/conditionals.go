package makefile

import (
	"math"
	"strings"
)

// A branch is one arm of a conditional. Targets count in every branch, but a variable
// set in one that make would not take must not rename the targets after it.
type branch struct {
	untaken *branch // this one or the nearest around it that make would not take
	decided bool    // this or an earlier arm is sure to be taken
	end     int
}

func (p *parser) untaken() *branch {
	if len(p.branches) == 0 {
		return nil
	}
	return p.branches[len(p.branches)-1].untaken
}

// conditional handles the line if it is a conditional directive.
func (r *fileReader) conditional(word, rest string) bool {
	switch word {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		r.openBranch(word, rest, false)
	case "else", "endif":
		if len(r.branches) > r.outerBranches {
			if decided := r.closeBranch(); word == "else" {
				word, rest = firstWord(rest)
				r.openBranch(word, rest, decided)
			}
		}
	default:
		return false
	}
	return true
}

func (p *parser) openBranch(word, condition string, decided bool) {
	holds, known := p.evaluate(word, condition)
	opened := &branch{untaken: p.untaken(), decided: decided || known && holds, end: math.MaxInt}
	if decided || known && !holds {
		opened.untaken = opened
	}
	p.branches = append(p.branches, opened)
}

func (p *parser) closeBranch() (decided bool) {
	closed := p.branches[len(p.branches)-1]
	p.branches, closed.end = p.branches[:len(p.branches)-1], p.variables.now
	p.variables.now++
	return closed.decided
}

func (p *parser) evaluate(word, condition string) (holds, known bool) {
	switch word {
	case "ifdef", "ifndef":
		value := p.expand("$(" + condition + ")")
		return (value != "") == (word == "ifdef"), !strings.Contains(value, unknown)
	case "ifeq", "ifneq":
		left, right, found := operands(condition)
		left, right = p.expand(left), p.expand(right)
		return (left == right) == (word == "ifeq"), found && !strings.Contains(left+right, unknown)
	}
	return true, true
}

// operands reads `(a,b)` or `"a" "b"`.
func operands(condition string) (left, right string, found bool) {
	if len(condition) < 3 {
		return "", "", false
	}
	inner := condition[1 : len(condition)-1]
	if condition[0] == '(' {
		left, right = cutBare(inner, ",")
		return trim(left), trim(strings.TrimPrefix(right, ",")), right != ""
	}
	left, right, _ = strings.Cut(inner, condition[:1])
	if right = strings.TrimLeft(right, blanks); right == "" {
		return "", "", false
	}
	return left, right[1:], true
}
