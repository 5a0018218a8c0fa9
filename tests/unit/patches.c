// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches for staged fixes. tests/cli/test_fix.py has those of real recordings. */
#include "unit.h"

#include "patch/patches.h"
#include "patch/source/diff.h"

#define LINE_FOR_B "A new cache line for b, to avoid false sharing."

struct scene {
	const char *name; /* of the file; its suffix gives the language */
	const char *text;
	enum fix_kind kind;
	const char *type;      /* the default is T */
	u32 line;	       /* of the declaration; the default is 1 */
	u32 site_line;	       /* of the recorded allocation, or 0 */
	const char *dialect;   /* may be nullptr */
	const char *neighbour; /* the text of another file with this suffix, or nullptr */
	bool is_unplaced;      /* the debug information does not say where the array is declared */
	bool on_heap, is_library_type, as_diff;
};

static enum language language_of(const char *name)
{
	if (strstr(name, ".rs"))
		return LANGUAGE_RUST;
	if (strstr(name, ".go"))
		return LANGUAGE_GO;
	return strstr(name, ".cc") ? LANGUAGE_CXX : LANGUAGE_C;
}

/* The type T has the members a and b, of which b must move. Variables are called b too. */
static struct fix fix_for(const struct scene *scene, const char *path)
{
	u32 line = MAX(scene->line, 1);
	struct fix fix = {
		.kind = scene->kind,
		.language = language_of(scene->name),
		.alignment = 64,
		.type = { .name = scene->type ? scene->type : "T",
			  .file = path,
			  .line = line,
			  .first_member = "a",
			  .is_users_own = !scene->is_library_type },
		.holder = { .name = "b", .file = path, .line = line },
		.old_size = 16,
		.new_size = 64,
		.needs_aligned_allocator = scene->on_heap,
		.has_site = scene->site_line != 0,
		.site = { .file = path, .line = scene->site_line },
	};

	vec_push(&fix.parts, fix.holder);
	if (scene->is_unplaced)
		fix.holder.file = "";
	vec_append(&fix.type.members, ((const char *[]){ "a", "b" }), 2);
	return fix;
}

static void print_patch(FILE *out, const struct patch *patch, bool as_diff)
{
	vec_each (refusal, &patch->refusals)
		fprintf(out, "refused: %s", refusal->reason);
	if (as_diff)
		print_diff(out, &patch->edits, scratch());
	for (struct file_edits file = {}; !as_diff && edits_next_file(&patch->edits, &file);) {
		AUTO_FREE char *text = edited_text(file);

		fputs(text, out);
	}
	vec_each (warning, &patch->warnings)
		fprintf(out, "warning: %s", *warning);
}

/* The patched text and any warnings, or the refusal. It lasts until the next call. */
static const char *outcome(struct scene scene)
{
	static char *text;
	AUTO_FREE char *path = format("%s/%s", scratch(), scene.name);
	AUTO_FREE char *other =
		format("other%s", strstr(scene.name, ".h") ? ".c" : strchr(scene.name, '.'));
	struct report_source file = { path, scene.dialect ? scene.dialect : "", SOURCE_UNCHANGED,
				      (char *)scene.text };
	struct report report = { .sources = { .files = { &file, 1, 1 },
					      .recorded_at = UINT64_MAX } };
	CLEANUP(fix_free) struct fix fix = fix_for(&scene, path);
	struct finding finding = { .verdict = VERDICT_FALSE_SHARING, .fixes = { &fix, 1, 1 } };
	struct set_finding entry = { .report = &report, .finding = &finding };
	CLEANUP(patches_free) struct patches patches;
	size_t size;

	scratch_file(other, scene.neighbour ? scene.neighbour : "");
	patches_plan(&patches, &(struct report_set){ .reports = { &report, 1, 1 },
						     .findings = { &entry, 1, 1 } });
	free(text);

	FILE *out = checked(open_memstream(&text, &size));

	print_patch(out, patches.all.items, scene.as_diff);
	fclose(out);
	return text;
}

#define PATCHED(file, source, ...)                                                                 \
	outcome((struct scene){ .name = file, .text = source, __VA_ARGS__ })
#define IN_C(...) PATCHED("a.c", __VA_ARGS__)
#define IN_CXX(...) PATCHED("a.cc", __VA_ARGS__)
#define IN_RUST(...) PATCHED("a.rs", __VA_ARGS__)
#define IN_GO(...) PATCHED("a.go", __VA_ARGS__)
#define PLAIN_T "struct T { long a; long b; };\n"

TEST(patch_keeps_the_files_manner)
{
	assert_string_equal(
		IN_C("\xef\xbb\xbf#include <stdio.h>\r\nstruct T {\r\n  int a, b, c;\r\n};",
		     .line = 2),
		"\xef\xbb\xbf#include <stdio.h>\r\n#include <stdalign.h>\r\nstruct T {\r\n  /* " LINE_FOR_B
		" */\r\n  int a;\r\n  alignas(64) int b;\r\n  int c;\r\n};");
	assert_string_equal(IN_C("\xef\xbb\xbfstruct T { char *a, **b; };"),
			    "\xef\xbb\xbf#include <stdalign.h>\n/* " LINE_FOR_B
			    " */\nstruct T { char *a; alignas(64) char **b; };");
}

TEST(patch_diff_has_context_and_marks_a_missing_line_break)
{
	assert_string_equal(
		PATCHED("my file.cc", "1;\n2;\n3;\n4;\nstruct T {\n\tint a;\n\tint b;\n};",
			.line = 5, .as_diff = true),
		"--- a/my file.cc\t\n+++ b/my file.cc\t\n@@ -4,5 +4,6 @@\n 4;\n struct T {\n \tint a;\n-\tint b;\n+\t// " LINE_FOR_B
		"\n+\talignas(64) int b;\n };\n\\ No newline at end of file\n");
	assert_contains(PATCHED("\"\\.cc", PLAIN_T, .as_diff = true), "--- \"a/\\042\\134.cc\"\n");
}

TEST(patch_sees_through_comments_strings_and_dead_code)
{
	assert_contains(
		IN_CXX("struct T { /* int b; */ const char *a = R\"x(\"; int b;)x\";\n#if 0\nit's { int b;\n#endif\nlong c = 1'0; int b; };"),
		"\nlong c = 1'0; alignas(64) int b; };");
	assert_contains(IN_C("struct T { int a;\n#ifdef X\nint b;\n#else\nlong b;\n#endif\n};"),
			"alignas(64) int b;\n#else\n/* " LINE_FOR_B " */\nalignas(64) long b;");
}

TEST(patch_finds_members_among_other_things)
{
	assert_contains(
		IN_CXX("template <class X> class T : Base<X> { T() : a{0}, b{1} {} int f() { int b; } struct In { int b; }; private: std::map<X, int> a, b{}; };"),
		"{ int b; }; private: std::map<X, int> a; alignas(64) std::map<X, int> b{}; };");
	assert_contains(IN_C("typedef struct { int a; void (*b)(int, int); } T;"),
			"int a; alignas(64) void (*b)(int, int);");
	assert_contains(IN_C("struct T { int a; struct { int x; } c, b[2]; };"),
			"} c, b[2] __attribute__((aligned(64)));");
	assert_contains(IN_C("struct T { int a;\nHEAD\nint b; };"),
			"int b __attribute__((aligned(64)));");
	assert_contains(IN_C("struct T { int a; _Alignas(16) int b; };"), "_Alignas(64) int b;");
	assert_contains(IN_C(PLAIN_T, .dialect = "C99"), "; __attribute__((aligned(64))) long b;");
}

TEST(patch_suits_c23)
{
	assert_null(strstr(IN_C(PLAIN_T, .dialect = "C23"), "stdalign"));
	assert_contains(IN_C(PLAIN_T, .dialect = "C17"), "#include <stdalign.h>");
	/* A standard attribute must come first in its declaration. */
	assert_contains(IN_C("struct T { long a; [[maybe_unused]] long b; };"),
			"[[maybe_unused]] alignas(64) long b;");
	assert_contains(IN_C("struct T { long a; long b [[maybe_unused]]; };"),
			"alignas(64) long b [[maybe_unused]];");
	assert_contains(IN_C("struct [[deprecated]] T { long a; typeof(1L) b; };"),
			"alignas(64) typeof(1L) b;");
	assert_contains(IN_C("[[maybe_unused]] static int a = 1'000, b = {};", FIX_ALIGN_VARIABLES),
			"1'000, b __attribute__((aligned(64))) = {};");
}

TEST(patch_aligns_types_and_variables)
{
	assert_contains(IN_C(PLAIN_T, FIX_PAD_ELEMENTS), "{ alignas(64) long a;");
	assert_contains(IN_CXX(PLAIN_T, FIX_PAD_ELEMENTS), "struct alignas(64) T {");
	assert_contains(IN_C("struct T { int a : 3; };", FIX_PAD_ELEMENTS),
			"struct __attribute__((aligned(64))) T {");
	assert_contains(IN_C("static int a = 1, b = 2;", FIX_ALIGN_VARIABLES),
			"static int a = 1;\nalignas(64) static int b = 2;");
	assert_contains(IN_CXX("template <int N> long b = 0;", FIX_ALIGN_VARIABLES),
			"template <int N> alignas(64) long b = 0;");
}

TEST(patch_wraps_plain_elements_only_if_all_uses_index)
{
	assert_contains(
		IN_C("static long b[4];\nvoid f(int i) { b[b[i]]++; s.b = 0; }", FIX_PAD_ELEMENTS,
		     .is_library_type = true),
		"static struct { alignas(64) long value; } b[4];\nvoid f(int i) { b[b[i].value].value++; s.b = 0; }");
	assert_contains(IN_C("long b[4];\nvoid f(void) { g(b); }", FIX_PAD_ELEMENTS,
			     .is_library_type = true),
			"a.c:2 uses `b` as a whole");
	assert_contains(IN_C("long b[4];", FIX_PAD_ELEMENTS, .is_library_type = true,
			     .neighbour = "extern long b[];"),
			"other.c uses `b` too");
}

#define WRAPPED(file, source)                                                                      \
	PATCHED(file, source, FIX_PAD_ELEMENTS, .is_library_type = true, .is_unplaced = true)

TEST(patch_wraps_the_elements_of_members_and_containers)
{
	assert_contains(
		WRAPPED("a.c",
			"struct S { long b[2]; };\nlong f(void) { struct S *s = malloc(sizeof *s); return s->b[1]; }"),
		"{ struct { alignas(64) long value; } b[2]; };\nlong f(void) { struct S *s = aligned_alloc(64, sizeof *s); return s->b[1].value; }");
	assert_contains(WRAPPED("a.c", "struct S { long b[2]; } s = { { 1, 2 } };"),
			"initialiser at a.c:1");
	assert_contains(
		WRAPPED("a.c", "struct S { long b[2]; } s; void f(void) { sum(&s.b[0], 2); }"),
		"to step through `b`");
	assert_contains(
		WRAPPED("a.cc", "long f() { std::vector<long> b(n, 0); return b.at(b.size()); }"),
		"std::vector<padded_b<long>> b(n); return b.at(b.size()).value; }");
	assert_contains(WRAPPED("a.cc", "struct S { S(int n) : b(n) {} std::vector<A<long>> b; };"),
			"std::vector<padded_b<A<long>>> b;");
	assert_contains(WRAPPED("a.cc", "void f(std::vector<long> &v) { std::vector<long> b(v); }"),
			"fills the vector");
	assert_contains(
		WRAPPED("a.cc", "void f() { std::array<long, 2> b{}; for (long x : b) g(x); }"),
		"uses `b` as a whole");
}

TEST(patch_changes_allocations_to_match)
{
	assert_contains(
		IN_C(PLAIN_T
		     "void f(int n) { struct T *p = malloc(n * sizeof *p); struct T **q = malloc(sizeof *q); }"),
		"aligned_alloc(64, n * sizeof *p); struct T **q = malloc(sizeof *q);");
	assert_contains(
		IN_C(PLAIN_T
		     "typedef struct T t; typedef struct { t in; } out;\nvoid *f(int n) { return malloc(sizeof(out) + n); }"),
		"aligned_alloc(64, (sizeof(out) + n + 63) / 64 * 64)");
	assert_contains(IN_C(PLAIN_T "void f(void) { struct T *p = aligned_alloc(16, 32); }"),
			"aligned_alloc(64, 128)");
	assert_contains(
		IN_C(PLAIN_T
		     "#include <stdlib.h>\nvoid *f(void) { return calloc(2, sizeof(struct T)); }"),
		"}\n\nvoid *f(void) { return calloc_cache_aligned(2, ");
	assert_contains(PATCHED("a.h", PLAIN_T,
				.neighbour = "void *f(void) { return malloc(sizeof(struct T)); }"),
			"return aligned_alloc(64, sizeof(struct T));");
	assert_contains(IN_C("void *f(int n) { return malloc(n << 3); }", FIX_ALLOCATE_ALIGNED,
			     .site_line = 1),
			"aligned_alloc(64, ((n << 3) + 63) / 64 * 64)");
	/* Another program's type of the same name. */
	assert_null(strstr(IN_C(PLAIN_T, .neighbour = PLAIN_T
					 "void *f(void) { return malloc(sizeof(struct T)); }"),
			   "alloc"));
}

TEST(patch_is_refused_where_it_is_not_sure)
{
	assert_contains(IN_C("struct T { int a; FIELD(int, b); };"),
			"refused: a macro declares `b`");
	assert_contains(IN_C("DEFINE(T, a, b);"), "refused: a macro defines the type");
	assert_contains(IN_C("struct T { int a, b : 1; };"), "bit-field");
	assert_contains(IN_C("struct T { int a, b; } __attribute__((packed));"), "is packed");
	assert_contains(IN_C("#pragma pack(push, 1)\n" PLAIN_T, .line = 2), "is packed");
	assert_contains(IN_C("#pragma pack(push, 1)\n#pragma pack(pop)\n" PLAIN_T, .line = 3),
			"alignas");
	assert_contains(IN_C(PLAIN_T "_Static_assert(sizeof(struct T) == 16, \"\");"),
			"a.c:2 asserts the layout");
	assert_contains(IN_C(PLAIN_T "void f(struct T *p) { p = realloc(p, 2 * sizeof p[0]); }"),
			"realloc() at a.c:2");
	assert_contains(IN_C(PLAIN_T, .on_heap = true), "no allocation of it was found");
	assert_contains(IN_C(PLAIN_T "void *arena(void) { return malloc(4096); }", .site_line = 2),
			"comes from a.c:2");
	assert_contains(IN_CXX(PLAIN_T, .on_heap = true, .dialect = "C++14"), "before C++17");
	assert_contains(PATCHED("include/a.h", PLAIN_T), "may be a public header");
}

TEST(patch_parts_rust_fields_and_completes_literals)
{
	const char *text = IN_RUST(
		"#[derive(Default)]\nstruct T<'a> {\n    b: &'a u8,\n    pub a: u8,\n}\n"
		"impl T { fn f(a: u8) -> Self { Self { a, b: '}' } } }\n"
		"impl U { fn f(a: u8) -> Self { Self { a } } }\nconst C: T = T { a: 1, ..D };");

	assert_contains(
		text,
		"#[repr(C)]\nstruct T<'a> {\n    b: &'a u8,\n    pub _before_a: [TLine; 0],\n    pub a: u8,\n}");
	assert_contains(text, "#[derive(Default)]\n#[repr(align(64))]\nstruct TLine;");
	assert_contains(text, "Self { _before_a: [], a, b: '}' }");
	assert_contains(text, "Self { a } } }\nconst C: T = T { a: 1, ..D };");
	assert_contains(IN_RUST("#[derive(Debug)] struct T { a: u8, b: u8 }"),
			"warning: T derives Debug");
	assert_contains(IN_RUST("#[derive(Serialize)] struct T { a: u8, b: u8 }"),
			"derives Serialize");
	assert_contains(IN_RUST("pub struct T(u8);", FIX_PAD_ELEMENTS),
			"#[repr(align(64))]\npub struct T(u8);");
	assert_contains(
		IN_RUST("static b: A = A::new();\nfn f() { b.add(); }", FIX_ALIGN_VARIABLES),
		"static b: OwnLine<A> = OwnLine(A::new());\nfn f() { b.0.add(); }");
}

TEST(patch_pads_go_fields_unless_literals_depend_on_their_order)
{
	assert_contains(
		IN_GO("type T struct {\n\ta   int // first\n\t// second\n\tb   int\n}\nfunc f() *T { return &T{a: 1} }"),
		"// first\n\t_   [64]byte // " LINE_FOR_B "\n\t// second\n");
	assert_contains(IN_GO("type T struct{ a, b int }"), "struct{ a int; _ [64]byte; b int }");
	assert_contains(IN_GO("type T struct{ a, b int }", FIX_PAD_ELEMENTS),
			"struct{ a, b int; _ [48]byte }");
	assert_contains(IN_GO("type T struct{ a, b int }", .neighbour = "var t = []T{{1, 2}}"),
			"the literal at other.go:1 lists the fields in order");
}

#define GO_ELEMENTS(source, ...)                                                                   \
	IN_GO(source, FIX_PAD_ELEMENTS, "int64", .is_library_type = true, __VA_ARGS__)

TEST(patch_wraps_the_elements_of_go_arrays_and_slices)
{
	assert_string_equal(GO_ELEMENTS("var b [4]int64\nfunc f() { b[len(b)-1]++ }\n"),
			    "var b [4]paddedB\nfunc f() { b[len(b)-1].value++ }\n\n"
			    "// Each has its own cache lines, to avoid false sharing.\n"
			    "type paddedB struct {\n\tvalue int64\n\t_     [48]byte\n}\n");
	assert_contains(
		GO_ELEMENTS("func f() { b := make([]int64, n); b[0]++ }\nfunc g(b int) {}\n"),
		"b := make([]paddedB, n); b[0].value++ }\nfunc g(b int) {}");

	const char *text = GO_ELEMENTS(
		"type S struct {\n\tb []int64\n}\n",
		.neighbour =
			"func f(b int) {\n\ts := S{b: make([]int64, b)}\n"
			"\tfor _, v := range s.b {\n\t\tb += v\n\t}\n\tfor i := range s.b { s.b[i] = 0 }\n}\n");

	assert_contains(text, "\tb []paddedB\n");
	assert_contains(text, "S{b: make([]paddedB, b)}");
	assert_contains(text, "range s.b {\n\t\tv := v.value\n\t\tb += v\n");
	assert_contains(text, "range s.b { s.b[i].value = 0 }");
}

TEST(patch_leaves_a_go_slice_that_is_used_whole)
{
	assert_contains(GO_ELEMENTS("var b []int64\nfunc f() { b = append(b, 1) }"), "as a whole");
	assert_contains(GO_ELEMENTS("var b []int64\nfunc f() { g(b[1:]) }"), "as a whole");
	assert_contains(GO_ELEMENTS("type S struct { b []int64 }\nvar s = S{load()}"), "in order");
	assert_contains(GO_ELEMENTS("var b []int64 = load()"), "as a whole");
	assert_contains(GO_ELEMENTS("type S struct { b []int64 `json:\"b\"` }"), "as a whole");
	assert_contains(GO_ELEMENTS("type S struct { b []int64 }\ntype U struct { b []byte }"),
			"a.go:2 uses `b` as a whole");
	assert_contains(GO_ELEMENTS("var b []int64\nfunc f(b []int64) { b[0]++ }"),
			"a.go:2 uses `b` as a whole");
}

#define RUST_ELEMENTS(source, ...)                                                                 \
	IN_RUST(source, FIX_PAD_ELEMENTS, "AtomicU64", .is_library_type = true, __VA_ARGS__)

TEST(patch_wraps_the_atomics_of_rust_collections)
{
	const char *text = RUST_ELEMENTS(
		"pub struct S { n: AtomicU64, b: Vec<atomic::AtomicU64> }\n"
		"fn new() -> S { S { b: (0..2).map(|_| AtomicU64::new(0)).collect(), n: AtomicU64::new(1) } }\n"
		"fn f(s: &S) { s.b[0].load(O); for x in &s.b { x.load(O); } }\n");

	assert_contains(text, "{ n: AtomicU64, b: Vec<Padded<atomic::AtomicU64>> }");
	assert_contains(text, "|_| Padded(AtomicU64::new(0))).collect(), n: AtomicU64::new(1) }");
	assert_contains(text, "#[repr(align(64))]\npub struct Padded<T>(T);");
	assert_contains(
		RUST_ELEMENTS("static b: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];"),
		"[Padded<AtomicU64>; 2] = [const { Padded(AtomicU64::new(0)) }; 2];");
	assert_contains(
		RUST_ELEMENTS(
			"fn f() { let b = Arc::new([AtomicU64::new(0)]); let c = Arc::clone(&b); c[0].load(O); }"),
		"Arc::new([Padded(AtomicU64::new(0))])");
}

TEST(patch_leaves_a_rust_collection_that_it_cannot_follow)
{
	assert_contains(RUST_ELEMENTS("fn f() { let b = [AtomicU64::new(0)]; let c = &b; g(c); }"),
			"uses `c` as a whole");
	assert_contains(RUST_ELEMENTS("fn f() { let b: Vec<AtomicU64> = make(); }"), "not padded");
	assert_contains(
		RUST_ELEMENTS(
			"fn f() { let b: Vec<AtomicU64> = v.map(AtomicU64::new).collect(); }"),
		"unknown way");
	assert_contains(RUST_ELEMENTS("pub struct S { pub b: Vec<AtomicU64> }",
				      .neighbour = "fn f() { g(&s.b) }"),
			"other.rs may use `b` too");
	assert_contains(IN_RUST("fn f() { let b: Vec<u64> = Vec::new(); }", FIX_PAD_ELEMENTS, "u64",
				.is_library_type = true),
			"u64 is not your own");
}
