package makefile

import (
	"math"
	"slices"
	"strings"
)

// A branch is one arm of a conditional. Targets count in every branch, but a variable
// set in one that make would not take must not rename the targets after it.
type branch struct {
	untaken *branch // this one or the nearest around it that make would not take
	decided bool    // this or an earlier arm is sure to be taken
	// doubtful is set where only running make could tell if this arm, or one around it, is taken.
	doubtful bool
	end      int
}

func (p *parser) untaken() *branch {
	if len(p.branches) == 0 {
		return nil
	}
	return p.branches[len(p.branches)-1].untaken
}

// untakenFor is untaken for an assignment: one that may be meant for Windows alone ends with its branch.
func (p *parser) untakenFor(a assignment) *branch {
	if p.untaken() == nil && p.inDoubt() && hasWindowsSuffix(a.value) {
		return p.branches[len(p.branches)-1]
	}
	return p.untaken()
}

func (p *parser) inDoubt() bool { return len(p.branches) > 0 && p.branches[len(p.branches)-1].doubtful }

// conditional handles the line if it is a conditional directive.
func (r *fileReader) conditional(word, rest string) bool {
	switch word {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		r.openBranch(word, rest, branch{})
	case "else", "endif":
		if len(r.branches) > r.outerBranches {
			if earlier := r.closeBranch(); word == "else" {
				word, rest = firstWord(rest)
				r.openBranch(word, rest, *earlier)
			}
		}
	default:
		return false
	}
	return true
}

// openBranch opens the arm that follows earlier, which is zero for a conditional's first arm.
func (p *parser) openBranch(word, condition string, earlier branch) {
	holds, known := p.evaluate(word, condition)
	opened := &branch{
		untaken: p.untaken(), decided: earlier.decided || (known && holds),
		doubtful: !known || earlier.doubtful || p.inDoubt(), end: math.MaxInt,
	}
	if earlier.decided || (known && !holds) {
		opened.untaken = opened
	}
	p.branches = append(p.branches, opened)
}

func (p *parser) closeBranch() *branch {
	closed := p.branches[len(p.branches)-1]
	p.branches = p.branches[:len(p.branches)-1]
	closed.end = p.variables.now
	p.variables.now++
	return closed
}

func (p *parser) evaluate(word, condition string) (holds, known bool) {
	switch word {
	case "ifdef", "ifndef":
		value := p.expand("$(" + condition + ")")
		// make looks at the text as it was written, which may not be empty though its expansion is.
		mayDiffer := p.strict != nil && value == "" && slices.ContainsFunc(p.variables.history[p.expand(condition)],
			func(d definition) bool { return d.text != "" })
		return (value != "") == (word == "ifdef"), !strings.Contains(value, unknown) && !mayDiffer
	case "ifeq", "ifneq":
		left, right, found := operands(condition)
		left = p.expand(left)
		right = p.expand(right)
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
	right = strings.TrimLeft(right, blanks)
	if right == "" {
		return "", "", false
	}
	return left, right[1:], true
}
