// SPDX-License-Identifier: GPL-2.0-or-later
/* Source code, through the lexer and each language's planner to a diff. */
#include "fuzzer.h"

#include "patch/plan/languages.h"
#include "patch/source/diff.h"

/* Each fix is for the type `T` and the names `a` and `b`, on the first line. */
static void plan_on(struct project *project, enum language language, enum fix_kind kind, bool own)
{
	const char *path = project->files.items->key;
	struct fix_part part = { .name = "b", .file = path, .line = 1 };
	const struct fix fix = {
		.kind = kind,
		.language = language,
		.alignment = 64,
		.type = { .name = "T",
			  .file = path,
			  .line = 1,
			  .first_member = "a",
			  .members = { (const char *[]){ "a", "b" }, 2, 2 },
			  .is_users_own = own },
		.parts = { &part, 1, 1 },
		.holder = { .name = "b", .file = "" },
		.old_size = 16,
		.new_size = 64,
		.has_site = true,
		.site = { .file = path, .line = 1 },
	};
	struct planner planner = { .project = project, .fix = &fix };
	AUTO_FCLOSE FILE *nowhere = checked(fopen("/dev/null", "we"));

	if (language == LANGUAGE_RUST)
		plan_rust(&planner);
	else if (language == LANGUAGE_GO)
		plan_go(&planner);
	else
		plan_c(&planner);
	print_diff(nowhere, &planner.edits, "/");
	vec_free(&planner.edits);
	vec_free(&planner.warnings);
}

void fuzz_source(const u8 *bytes, size_t size)
{
	static const char *const paths[] = { [LANGUAGE_C] = "/nonexistent/a.c",
					     [LANGUAGE_CXX] = "/nonexistent/a.cc",
					     [LANGUAGE_RUST] = "/nonexistent/a.rs",
					     [LANGUAGE_GO] = "/nonexistent/a.go" };
	AUTO_FREE char *text = text_of_input(bytes, size);

	for (enum language language = LANGUAGE_C; language <= LANGUAGE_GO; language++) {
		CLEANUP(project_free) struct project project = {};
		struct report_source file = { paths[language], "", SOURCE_UNCHANGED, text };

		project_add_recorded(&project,
				     &(struct report_sources){ .files = { &file, 1, 1 } });
		plan_on(&project, language, FIX_ALIGN_MEMBERS, true);
		plan_on(&project, language, FIX_PAD_ELEMENTS, true);
		plan_on(&project, language, FIX_PAD_ELEMENTS, false);
		plan_on(&project, language, FIX_ALLOCATE_ALIGNED, true);
		plan_on(&project, language, FIX_ALIGN_VARIABLES, false);
	}
}
