// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/patches.h"

#include "patch/plan/languages.h"

static bool changes_declarations(const struct fix *fix)
{
	return fix->kind == FIX_ALIGN_MEMBERS || fix->kind == FIX_PAD_ELEMENTS ||
	       fix->kind == FIX_ALIGN_OBJECTS || fix->kind == FIX_ALLOCATE_ALIGNED ||
	       fix->kind == FIX_ALIGN_VARIABLES;
}

static void plan_in_language(struct planner *planner)
{
	const struct fix *fix = planner->fix;

	if (fix->kind == FIX_SEPARATE_BYTES)
		refuse(planner, "the data has no name; build with -g, and record with --heap");
	else if (!changes_declarations(fix))
		refuse(planner, "the cure changes what the code does, not a declaration");
	else if (is_c_or_cxx(fix->language))
		plan_c(planner);
	else if (fix->language == LANGUAGE_RUST)
		plan_rust(planner);
	else if (fix->language == LANGUAGE_GO)
		plan_go(planner);
	else
		refuse(planner, "patches are written only for C, C++, Rust and Go");
	if (!planner->edits.count)
		refuse(planner, "the source already asks for that alignment");
}

static bool is_public_header(const struct source *file)
{
	return source_is_header(file) && strstr(file->path, "/include/");
}

static void warn_of_other_users(struct planner *planner, const struct finding *finding)
{
	vec_each (line, &finding->lines)
		if (line->in_shared_memory)
			warn_that(planner,
				  "the data is in shared memory; rebuild every program that "
				  "maps it, and discard what they have stored there");
	vec_each (edit, &planner->edits)
		if (is_public_header(edit->file))
			warn_that(planner, "%s may be a public header; then this changes the ABI",
				  edit->file->path);
}

/* `all` holds the edits of the patches so far. */
static void add_fix(struct project *project, struct patch *patch, const struct fix *fix,
		    edit_vec *all)
{
	struct planner planner = { .project = project, .fix = fix };

	plan_in_language(&planner);
	warn_of_other_users(&planner, patch->finding->finding);
	if (!planner.refusal && !edits_merge(all, &planner.edits))
		refuse(&planner, "it overlaps another change; apply that, and record again");
	if (planner.refusal) {
		vec_push(&patch->refusals, { fix, planner.refusal });
	} else {
		edits_merge(&patch->edits, &planner.edits);
		vec_each (warning, &planner.warnings)
			string_vec_add(&patch->warnings, *warning);
	}
	vec_free(&planner.edits);
	vec_free(&planner.warnings);
}

void patches_plan(struct patches *patches, const struct report_set *set)
{
	AUTO_VEC edit_vec all = {};

	*patches = (struct patches){};
	vec_each (report, &set->reports)
		project_add_recorded(&patches->project, &report->sources);
	vec_each (entry, &set->findings) {
		struct patch *patch = vec_push(&patches->all, { .finding = entry });
		enum verdict verdict = entry->finding->verdict;

		vec_each (fix, &entry->finding->fixes)
			if (verdict == VERDICT_FALSE_SHARING ||
			    (verdict == VERDICT_MIXED && fix_changes_layout(fix)))
				add_fix(&patches->project, patch, fix, &all);
	}
}

void patches_free(struct patches *patches)
{
	vec_each (patch, &patches->all) {
		vec_free(&patch->edits);
		vec_free(&patch->warnings);
		vec_free(&patch->refusals);
	}
	vec_free(&patches->all);
	project_free(&patches->project);
}
