package environ

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// databaseAddress matches the URLs of databases, with or without a driver's name, and the other usual spellings.
var databaseAddress = sync.OnceValue(func() *regexp.Regexp {
	const schemes = `postgres|postgresql|postgis|pgsql|cockroach(db)?|redshift|mysql[2x]?|mariadb|trilogy|mssql|` +
		`sqlserver|oracle|db2|sqlite3?|libsql|duckdb|mongodb|rediss?|valkeys?|couchdb|couchbases?|cassandra|` +
		`clickhouse|neo4j|bolt|snowflake|prisma|ecto`
	return regexp.MustCompile(`(?i)\b(` + schemes + `)(\+[\w-]+)?://|\b(jdbc|r2dbc):\w+:|` +
		`\b(dbname|initial catalog)=|(^|;) *database=|@tcp\(`)
})

// databaseNames hold an address, or a part of one, whatever their values look like.
var databaseNames = []string{"DATABASE_URL", "PGHOST", "PGDATABASE", "PGSERVICE", "MYSQL_HOST", "DB_HOST"}

// Database returns the name of a variable that holds a database's address, or "".
func (e Env) Database() string {
	for _, variable := range e.significant() {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" || strings.Contains(value, ":memory:") {
			continue
		}
		if slices.Contains(databaseNames, name) || databaseAddress().MatchString(value) {
			return name
		}
	}
	return ""
}
