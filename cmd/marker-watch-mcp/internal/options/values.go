package options

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"marker-watch-mcp/watcher/discover"
)

// A value is a flag.Value made of two functions.
type value struct {
	set  func(string) error
	show func() string
}

func (v value) Set(text string) error { return v.set(text) }
func (v value) String() string        { return v.show() }

func parsed[T any](target *T, initial T, parse func(string) (T, error)) flag.Value {
	*target = initial
	return value{
		set: func(text string) (err error) {
			*target, err = parse(text)
			return err
		},
		show: func() string { return fmt.Sprint(*target) },
	}
}

func checked(target *string, initial string, check func(string) error) flag.Value {
	return parsed(target, initial, func(text string) (string, error) { return text, check(text) })
}

func text(target *string) flag.Value { return checked(target, "", func(string) error { return nil }) }

func path(target *string) flag.Value {
	return parsed(target, "", func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		return filepath.Abs(text)
	})
}

func oneOf(target *string, choices ...string) flag.Value {
	return parsed(target, "", func(text string) (string, error) {
		text = strings.ToLower(text)
		if !slices.Contains(choices, text) {
			return "", errors.New("takes " + strings.Join(choices, ", "))
		}
		return text, nil
	})
}

func keys(target *string) flag.Value {
	return parsed(target, "", func(text string) (string, error) {
		return discover.Keys(text), nil
	})
}

func toggle(target *bool) flag.Value {
	return parsed(target, false, func(text string) (bool, error) {
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "true", "1", "yes", "on":
			return true, nil
		case "false", "0", "no", "off":
			return false, nil
		}
		return false, errors.New("takes true or false")
	})
}

func count(target *int, initial, least, most int) flag.Value {
	return parsed(target, initial, func(text string) (int, error) {
		number, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || number < least || number > most {
			return 0, fmt.Errorf("takes a whole number from %d to %d", least, most)
		}
		return number, nil
	})
}

func duration(target *time.Duration, initial, least time.Duration) flag.Value {
	return parsed(target, initial, func(text string) (time.Duration, error) {
		length, err := discover.ParseTime(text)
		if err != nil || length < least {
			return 0, fmt.Errorf("takes seconds, or a time such as 500ms or 5m, of at least %s", least)
		}
		return length, nil
	})
}

func level(target *slog.Level) flag.Value {
	levels := map[string]slog.Level{
		"DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo, "WARNING": slog.LevelWarn, "WARN": slog.LevelWarn,
		"ERROR": slog.LevelError, "CRITICAL": slog.LevelError,
	}
	return parsed(target, slog.LevelInfo, func(text string) (slog.Level, error) {
		if found, known := levels[strings.ToUpper(strings.TrimSpace(text))]; known {
			return found, nil
		}
		return 0, errors.New("takes DEBUG, INFO, WARNING or ERROR")
	})
}

// list adds to its target at each use. An empty one is refused, as it would read as "no limit".
func list(target *[]string, split func(string) []string) flag.Value {
	return value{
		set: func(text string) error {
			items := split(text)
			*target = append(*target, items...)
			if len(items) == 0 {
				return errors.New("needs at least one entry")
			}
			return nil
		},
		show: func() string { return strings.Join(slices.Compact(slices.Sorted(slices.Values(*target))), ",") },
	}
}

// repeated takes each value whole, since a test's name may hold commas and spaces.
func repeated(target *[]string) flag.Value {
	return list(target, func(text string) []string { return slices.DeleteFunc([]string{text}, isBlank) })
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func names(target *[]string) flag.Value {
	return list(target, func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	})
}

func commaList(target *[]string) flag.Value {
	return list(target, func(text string) []string {
		return strings.FieldsFunc(strings.ReplaceAll(text, ", ", ","), func(r rune) bool { return r == ',' })
	})
}

func checkRun(command string) error {
	if strings.TrimSpace(command) == "" {
		return errors.New("takes a command")
	}
	return nil
}

// globs splits at commas, but not at those inside {a,b}.
func globs(target *[]string) flag.Value {
	return list(target, func(text string) (items []string) {
		pending := ""
		for part := range strings.SplitSeq(text, ",") {
			pending += part
			if strings.Count(pending, "{") > strings.Count(pending, "}") {
				pending += ","
				continue
			}
			items = append(items, strings.TrimSpace(pending))
			pending = ""
		}
		return slices.DeleteFunc(append(items, pending), func(item string) bool { return item == "" })
	})
}

const maxName = 64

func checkName(name string) error {
	if len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("takes one line of at most %d bytes", maxName)
	}
	return nil
}
