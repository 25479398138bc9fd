package runner_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/runner/orm"
	"schemagen/internal/testkit"
)

const (
	frameworkSchema = `CREATE TABLE shop_order (id bigint PRIMARY KEY, buyer_id bigint, total int, state varchar(9));
		CREATE TABLE auth_user (id int PRIMARY KEY, email varchar(254));`
	byBuyer = "SELECT total FROM shop_order WHERE buyer_id = $1;"

	djangoOrder = `
class Migration(migrations.Migration):
    operations = [migrations.CreateModel(name="Order", fields=[  # ")
        ("id", models.BigAutoField()), ("total", models.IntegerField()), ("state", models.CharField()),
        ("buyer", models.ForeignKey(on_delete=models.CASCADE, to="auth.user")),
    ], options={"indexes": [models.Index(fields=["total"], name="one"), models.Index(fields=["total"], name="two")]})]`
	prismaOrder = `model Order {
		  id    BigInt @id
		  buyer BigInt @map("buyer_id")
		  total Int
		  @@map("shop_order")
		}`
)

const djangoSecond = "\nclass Migration(migrations.Migration):\n    dependencies = [('shop', '0001_initial')]"

func djangoProject(more testkit.Files) testkit.Files {
	more["manage.py"], more["site/settings.py"] = "import django", `INSTALLED_APPS = ["django.contrib.auth", "store"]`
	more["store/apps.py"], more["store/migrations/__init__.py"] = "class Config:\n    label = 'shop'", ""
	more["store/migrations/0001_initial.py"] = djangoOrder
	return more
}

// TestFrameworkConventions covers what the small applications of cmd/schemagen do not.
func TestFrameworkConventions(t *testing.T) {
	for name, c := range map[string]struct {
		dir, ddl, workload string
		files              testkit.Files
		// want is in the files' names and texts, the declarations or the error.
		want []string
	}{
		"rails 7.1 with strong_migrations, and a name that is taken": {
			dir: "db/migrate",
			files: testkit.Files{
				"Gemfile.lock": "    activerecord (7.1.3)\n    strong_migrations (2.0.0)\n",
				"db/migrate/20250101000000_add_shop_order_buyer_id_idx.rb": "class A < ActiveRecord::Migration[6.0]",
			},
			want: []string{
				"db/migrate/20260304050659_add_shop_order_buyer_id_idx_20260304050659.rb", "Migration[7.1]",
				"safety_assured do", `%i[buyer_id], name: "shop_order_buyer_id_idx", include: %i[total], algorithm`,
			},
		},
		"django after a squashed migration, with a label and a linear history": {
			dir: ".",
			files: djangoProject(testkit.Files{
				"store/migrations/0002_a.py": djangoSecond, "store/migrations/max_migration.txt": "x\n",
				"store/migrations/0002_squashed_0007_b.py": djangoSecond + "\n    replaces = " +
					"[('shop', '0002_a')]",
			}),
			want: []string{
				"store/migrations/0008_add", `("shop", "0002_squashed_0007_b")`, "max_migration.txt\n0008_add",
				`models.Index(fields=["buyer"], name="shop_order_buyer_id_idx", include=["total"])`,
			},
		},
		"django shortens a name, and expresses a predicate": {
			dir: "store/migrations", files: djangoProject(testkit.Files{}),
			workload: "SELECT * FROM shop_order WHERE state = 'new' AND buyer_id = $1 ORDER BY total DESC LIMIT 1;",
			want:     []string{`fields=["buyer", "-total"], name="shop_order_buyer_id_t_`, `models.Q(state="new")`},
		},
		"django with another app's table": {
			dir: ".", files: djangoProject(testkit.Files{}), workload: "SELECT * FROM auth_user WHERE email = $1;",
			want: []string{"store/migrations/0002_add_auth_user", `("auth", "__first__")`, `sql=["""CREATE INDEX CONC`},
		},
		"django drops a declared index": {
			dir: ".", files: djangoProject(testkit.Files{}),
			ddl:  "CREATE INDEX one ON shop_order (total); CREATE INDEX two ON shop_order (total);",
			want: []string{"RemoveIndexConcurrently(", "from Meta.indexes of shop.Order."},
		},
		"django with two leaves": {
			dir: ".",
			files: djangoProject(testkit.Files{
				"store/migrations/0002_a.py": djangoSecond,
				"store/migrations/0002_b.py": djangoSecond,
			}),
			want: []string{"(0002_a, 0002_b); run `manage.py makemigrations --merge`"},
		},
		"alembic after a merge, with dates and a counter": {
			dir: "m",
			files: testkit.Files{
				"m/versions/z.py":                    "revision = '001'\ndown_revision = None",
				"m/versions/y.py":                    "revision = 'b'\ndown_revision = None",
				"m/versions/2025_01_02-007_merge.py": "revision = '007'\ndown_revision = (\n  '001',\n  'b')",
				"m/env.py":                           "",
			},
			want: []string{"m/versions/2026_03_04-008_add", `down_revision = "007"`},
		},
		"alembic with two heads": {
			dir: "m",
			files: testkit.Files{
				"m/a.py": "revision = 'a'\ndown_revision = None", "m/b.py": "revision = 'b'\ndown_revision = None",
			},
			want: []string{"several heads (a, b)"},
		},
		"typeorm in CommonJS": {
			dir: "m", files: testkit.Files{
				"m/1999999999999-A.js": "module.exports = class { async up(queryRunner) {} }",
			},
			want: []string{
				"m/2000000000000-AddShopOrderBuyerIdIdx.js",
				"module.exports = class AddShopOrderBuyerIdIdx2000000000000 {",
			},
		},
		"drizzle after a migration from the future": {
			dir: "m",
			files: testkit.Files{
				"m/0004_a.sql": "",
				"m/meta/_journal.json": `{"dialect": "postgresql",
					"entries": [{"idx": 4, "when": 1999999999999, "tag": "0004_a"}]}`,
			},
			want: []string{"m/0005_add", `"idx": 5`, `"when": 2000000000000`, ".on(t.buyerId, t.total)"},
		},
		"drizzle 1": {
			dir: "m", files: testkit.Files{
				"m/20260101000000_a/migration.sql": "", "m/20260101000000_a/snapshot.json": "{}",
			},
			want: []string{"belongs to drizzle 1"},
		},
		"prisma lists INCLUDE columns as keys": {
			dir: "prisma/m", files: testkit.Files{
				"prisma/m/migration_lock.toml": "", "prisma/schema.prisma": prismaOrder,
			},
			want: []string{"Add to model Order:\n    @@index([buyer, total], map: \"shop_order_buyer_id_idx\")"},
		},
		"prisma gets a block in place of BEGIN": {
			dir: "m", files: testkit.Files{"m/migration_lock.toml": ""},
			workload: "SELECT id FROM auth_user WHERE lower(email) = $1;",
			want:     []string{"DO $schemagen$ BEGIN\nSET LOCAL lock_timeout"},
		},
		"prisma 8": {
			dir: "m", files: testkit.Files{"m/app/20260515T1200_init/ops.json": "[]"}, want: []string{"Prisma 8"},
		},
		"prisma 8 with no migration yet": {
			dir: "m", files: testkit.Files{"m/migration_lock.toml": "", "package.json": `{"prisma": "^8.0.2"}`},
			want: []string{"Prisma 8"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["s.sql"], c.files["q.sql"] = frameworkSchema+c.ddl, cmp.Or(c.workload, byBuyer)
			cfg := config.Config{
				Root: testkit.Folder(t, c.files), Dir: c.dir, Schema: []string{"s.sql"}, Workload: []string{"q.sql"},
				Allow: []string{"all"}, Now: now,
			}
			result, err := generate.Run(cfg, pipeline.Run)
			got := fmt.Sprintln(err) + strings.Join(orm.Lines(result.Declarations), "\n")
			for _, file := range result.Files {
				got += "\n" + file.Name + "\n" + file.Text
			}
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
			if again, againErr := generate.Run(cfg, pipeline.Run); err == nil &&
				(againErr != nil || len(again.Files) > 0) {
				t.Errorf("a second run: %v, %v", againErr, again.Files)
			}
		})
	}
}
