package mcpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
)

const (
	pageLines    = 100
	contextLines = 3
)

func (s *Server) outputTools() []server.ServerTool {
	return []server.ServerTool{
		tool.New("get_output", "Lines of a build's or make run's clean text, counted from 0.", tool.Reads, s.getOutput),
		tool.New("search_output", "Find lines in a build's or make run's text, in any letter case.",
			tool.Reads, s.searchOutput),
		tool.New("diff_output",
			"What changed since the previous build, or run of that target. Ignores clock times and durations.",
			tool.Reads, s.diffOutput),
	}
}

type pageArguments struct {
	sourceArguments
	StartLine int  `json:"start_line" min:"0" help:"Default 0"`
	EndLine   *int `json:"end_line" min:"0" help:"Exclusive. Default: 100 lines on"`
	StartByte int  `json:"start_byte" min:"0" help:"Where to go on within a very long line"`
}

type pageReply struct {
	sourceReply
	Content    string `json:"content"`
	StartLine  int    `json:"start_line"`
	EndLine    int    `json:"end_line"`
	TotalLines int    `json:"total_lines"`
	continuation
}

// A continuation says that a reply is cut, and how to get the next part.
type continuation struct {
	Truncated     bool   `json:"truncated,omitempty"`
	NextStartLine *int   `json:"next_start_line,omitempty"`
	NextStartByte int    `json:"next_start_byte,omitempty"`
	Note          string `json:"note,omitempty"`
}

func continueAt(call string, next results.Position) continuation {
	note := fmt.Sprintf("Cut: for the next part call %s with start_line %d", call, next.Line)
	if next.Byte > 0 {
		note += fmt.Sprintf(" and start_byte %d", next.Byte)
	}
	return continuation{Truncated: true, NextStartLine: &next.Line, NextStartByte: next.Byte, Note: note + "."}
}

func (s *Server) getOutput(ctx context.Context, arguments pageArguments) (pageReply, error) {
	end := *cmp.Or(arguments.EndLine, new(arguments.StartLine+pageLines))
	if end < arguments.StartLine {
		return pageReply{}, tool.Faultf(tool.InvalidArgument,
			"end_line %d is before start_line %d.", end, arguments.StartLine)
	}
	from, err := s.openForReply(ctx, arguments.sourceArguments)
	if err != nil {
		return pageReply{}, err
	}
	total := from.text.Lines()
	start := min(arguments.StartLine, total)
	end = min(end, total)
	position := results.Position{Line: start, Byte: arguments.StartByte}
	content, next, err := from.text.Page(position, end, s.capped(maxPageChars))
	reply := pageReply{
		sourceReply: from.sourceReply, Content: content, StartLine: start, EndLine: next.Line, TotalLines: total,
	}
	if next.Line < end {
		reply.continuation = continueAt("get_output", next)
	} else if end < total {
		reply.NextStartLine = &end
	}
	if next.Byte > 0 {
		reply.EndLine++ // the content holds part of that line
	}
	return reply, err
}

type searchArguments struct {
	sourceArguments
	Pattern      string `json:"pattern" required:"yes" help:"Text to find"`
	Regex        bool   `json:"regex" help:"Read pattern as a regular expression"`
	ContextLines *int   `json:"context_lines" min:"0" help:"Default 3"`
	StartLine    int    `json:"start_line" min:"0" help:"Search from this line on"`
}

type searchReply struct {
	sourceReply
	TotalMatches int             `json:"total_matches"`
	TotalLines   int             `json:"total_lines"`
	Matches      []results.Match `json:"matches"`
	continuation
}

func (s *Server) searchOutput(ctx context.Context, arguments searchArguments) (searchReply, error) {
	from, err := s.openForReply(ctx, arguments.sourceArguments)
	if err != nil {
		return searchReply{}, err
	}
	matches, total, err := from.text.Search(ctx, results.Query{
		Pattern: arguments.Pattern, Regex: arguments.Regex, StartLine: arguments.StartLine, MaxChars: s.capped(maxPageChars),
		ContextLines: min(*cmp.Or(arguments.ContextLines, new(contextLines)), results.MaxContextLines),
	})
	if errors.Is(err, results.ErrBadPattern) {
		err = tool.Faultf(tool.InvalidArgument, "%.500s", err)
	}
	// Short lines cost more in field names than in text, so bound the JSON as well.
	matches = matches[:max(min(1, len(matches)), len(fitList(matches, s.capped(maxPageChars))))]
	reply := searchReply{
		sourceReply: from.sourceReply, TotalMatches: total, TotalLines: from.text.Lines(),
		Matches: append([]results.Match{}, matches...),
	}
	if len(matches) > 0 && len(matches) < total {
		reply.continuation = continueAt("search_output", results.Position{Line: matches[len(matches)-1].Number + 1})
	}
	return reply, err
}

type diffArguments struct {
	sourceArguments
	Against   *int `json:"against" help:"Another version or execution_id to compare with"`
	StartLine int  `json:"start_line" min:"0" help:"Where to go on within a long diff"`
}

type diffReply struct {
	sourceReply
	Against int    `json:"against"`
	Diff    string `json:"diff"`
	continuation
}

func (s *Server) diffOutput(ctx context.Context, arguments diffArguments) (diffReply, error) {
	after, err := s.openForReply(ctx, arguments.sourceArguments)
	if err != nil {
		return diffReply{}, err
	}
	before, err := s.openEarlier(after, arguments.Against)
	if err != nil {
		return diffReply{}, err
	}
	diff, err := results.Compare(before.text, after.text, arguments.StartLine, s.capped(maxPageChars))
	reply := diffReply{sourceReply: after.sourceReply, Against: before.Version + before.ExecutionID, Diff: diff.Text}
	if diff.Text != "" && arguments.StartLine == 0 {
		reply.Diff = fmt.Sprintf("--- %s\n+++ %s\n%s", before, after, diff.Text)
	}
	if diff.Text == "" && diff.Unread == 0 && arguments.StartLine == 0 {
		reply.Note = "No difference, apart from times."
	}
	if diff.Next > 0 {
		reply.continuation = continueAt("diff_output", results.Position{Line: diff.Next})
	}
	if diff.Unread > 0 {
		reply.Truncated = true
		reply.Note = strings.TrimSpace(
			fmt.Sprintf("%s Lines from %d on were not compared: read them with get_output.", reply.Note, diff.Unread))
	}
	return reply, err
}
