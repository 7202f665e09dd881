//! The functions that Terragrunt adds. None of them runs anything.

use std::path::{Path, PathBuf};

use gkeel_diag::Diagnostic;
use gkeel_diag::rule::UNSUPPORTED_INPUT;

use super::args::{Args, Function, MANY, Returned};
use super::encoding::to_json;
use super::files::slashed;
use crate::Value;
use crate::terragrunt::{self, FILE, Omission, Place, relative};

pub(super) const FUNCTIONS: &[Function] = &[
    ("find_in_parent_folders", 0..=2, find_in_parent_folders),
    ("get_terragrunt_dir", 0..=0, |args| path(&place(args)?.folder)),
    ("get_original_terragrunt_dir", 0..=0, |args| path(&place(args)?.session.unit)),
    ("get_parent_terragrunt_dir", 0..=1, |args| path(&included(args)?)),
    ("path_relative_to_include", 0..=1, |args| {
        path(&relative(&included(args)?, &place(args)?.folder))
    }),
    ("path_relative_from_include", 0..=1, |args| {
        path(&relative(&place(args)?.folder, &included(args)?))
    }),
    ("get_repo_root", 0..=0, |args| path(&repository(args)?)),
    ("get_path_from_repo_root", 0..=0, |args| {
        path(&relative(&repository(args)?, &place(args)?.folder))
    }),
    ("get_path_to_repo_root", 0..=0, |args| {
        path(&relative(&place(args)?.folder, &repository(args)?))
    }),
    ("get_env", 1..=2, get_env),
    ("read_terragrunt_config", 1..=2, read_config),
    ("read_tfvars_file", 1..=1, |args| {
        let file = place(args)?.folder.join(&**args.text(0)?);
        Ok(to_json(&args.known(&args.eval.values_in(&file)?)?).into())
    }),
    ("deep_merge", 0..=MANY, deep_merge),
    ("mark_as_read", 1..=1, |args| Ok(args.value(0)?.clone())),
    ("get_platform", 0..=0, |_| Ok(std::env::consts::OS.replace("macos", "darwin").into())),
    // A plan is to show what an apply would do.
    ("get_terraform_command", 0..=0, |_| Ok("apply".into())),
    ("get_terraform_cli_args", 0..=0, |_| words("apply")),
    ("get_terragrunt_source_cli_flag", 0..=0, |_| Ok("".into())),
    ("get_terraform_commands_that_need_vars", 0..=0, |_| {
        words("apply console destroy import plan push refresh")
    }),
    ("get_terraform_commands_that_need_locking", 0..=0, |_| {
        words("apply destroy import plan refresh taint untaint")
    }),
    ("get_terraform_commands_that_need_input", 0..=0, |_| words("apply import init plan refresh")),
    ("get_terraform_commands_that_need_parallelism", 0..=0, |_| words("apply plan destroy")),
    ("run_cmd", 1..=MANY, |args| omit(args, "run_cmd", "runs no command")),
    ("sops_decrypt_file", 1..=1, |args| {
        Ok(omit(args, "sops_decrypt_file", "decrypts no file")?.marked(true))
    }),
    ("get_aws_account_alias", 0..=0, |args| omit(args, "get_aws_account_alias", NO_AWS)),
    ("get_aws_account_id", 0..=0, |args| omit(args, "get_aws_account_id", NO_AWS)),
    ("get_aws_caller_identity_arn", 0..=0, |args| {
        omit(args, "get_aws_caller_identity_arn", NO_AWS)
    }),
    ("get_aws_caller_identity_user_id", 0..=0, |args| {
        omit(args, "get_aws_caller_identity_user_id", NO_AWS)
    }),
    ("constraint_check", 2..=2, |args| omit(args, "constraint_check", LACKING)),
    ("get_default_retryable_errors", 0..=0, |args| {
        omit(args, "get_default_retryable_errors", LACKING)
    }),
    ("get_working_dir", 0..=0, |args| omit(args, "get_working_dir", LACKING)),
    ("mark_glob_as_read", 1..=MANY, |args| omit(args, "mark_glob_as_read", LACKING)),
];

const NO_AWS: &str = "does not call AWS";
const LACKING: &str = "lacks this function";

fn place<'a>(args: &Args<'a>) -> Returned<&'a Place<'a>> {
    args.eval.terragrunt.as_ref().ok_or_else(|| "only Terragrunt has it".into())
}

fn path(path: &Path) -> Returned {
    Ok(slashed(path).into())
}

fn words(words: &str) -> Returned {
    Ok(Value::list(words.split(' ')))
}

fn omit(args: &Args, function: &str, why: &str) -> Returned {
    unknown(
        args,
        format!("{function}()"),
        format!("gkeel {why}, so what {function}() gives is unknown"),
    )
}

fn unknown(args: &Args, unknown: String, message: String) -> Returned {
    // The place tells this call from the others, which may not be needed.
    let written = args.eval.sources.locate(args.span).map(|it| format!(" at {it}:{}", it.column));
    let unknown = unknown + &written.unwrap_or_default();
    let explanation = Diagnostic::warning(UNSUPPORTED_INPUT, message).at(args.span);
    let explanation = explanation.help("an input that needs it can be given with --var NAME=VALUE");
    let value = Value::unknown(&*unknown);
    place(args)?.session.omissions.borrow_mut().push(Omission { unknown, explanation });
    Ok(value)
}

fn find_in_parent_folders(args: &Args) -> Returned {
    let name = if args.all().is_empty() { String::new() } else { args.text(0)?.to_string() };
    let name = if name.is_empty() { FILE } else { &name };
    let mut candidates = place(args)?.folder.ancestors().skip(1).map(|folder| folder.join(name));
    match (candidates.find(|file| args.eval.sources.disk.entry(file).is_ok()), args.all().get(1)) {
        (Some(found), _) => path(&crate::eval::clean(&found)),
        (None, Some(fallback)) => Ok(fallback.clone()),
        (None, None) => Err(format!("no folder above the unit holds {name}").into()),
    }
}

/// The folder of the included file that a path function is about.
fn included(args: &Args) -> Returned<PathBuf> {
    let place = place(args)?;
    let includes = place.includes.borrow().clone();
    match &includes[..] {
        [] => Ok(place.folder.clone()),
        [(_, only)] => Ok(only.clone()),
        _ if args.all().is_empty() => {
            Err("with several `include` blocks it needs the name of one".into())
        }
        several => {
            let name = args.text(0)?;
            let found = several.iter().find(|(own, _)| **own == **name);
            found
                .map(|(_, folder)| folder.clone())
                .ok_or_else(|| "no `include` block has this name".into())
        }
    }
}

fn repository(args: &Args) -> Returned<PathBuf> {
    let mut folders = place(args)?.folder.ancestors();
    let root = folders.find(|folder| args.eval.sources.disk.entry(&folder.join(".git")).is_ok());
    root.map(Path::to_owned).ok_or_else(|| "the unit is in no Git repository".into())
}

/// Terragrunt stops at a variable that is not set. gkeel may well not need it.
fn get_env(args: &Args) -> Returned {
    let name = args.text(0)?.to_string();
    match place(args)?.session.surroundings.variable(&name) {
        Some(value) => Ok(value),
        None if args.len() == 2 => Ok(args.value(1)?.with(args.text(1)?)),
        None if args.eval.is_trying.get() => Err(format!("{name} is not set").into()),
        None => unknown(
            args,
            format!("get_env({name})"),
            format!("the environment variable {name} is not set"),
        ),
    }
}

fn read_config(args: &Args) -> Returned {
    let Place { session, folder, .. } = place(args)?;
    let file = session.config_file(folder, &args.text(0)?);
    if let Some(fallback) = args.all().get(1).filter(|_| session.sources.disk.entry(&file).is_err())
    {
        return Ok(fallback.clone());
    }
    let (config, findings) = session.read_config(&file)?;
    for finding in findings {
        match finding.is_error() {
            true => drop(args.eval.raise(finding)),
            false => args.eval.report(finding),
        }
    }
    Ok(config)
}

fn deep_merge(args: &Args) -> Returned {
    let mut given = args.all().iter().enumerate().filter(|(_, value)| !value.is_null());
    given.try_fold(Value::object::<&str>([]), |merged, (at, value)| {
        args.map(at)?;
        args.spend(value.summary().weight as usize)?;
        Ok(terragrunt::deep_merge(&merged, value))
    })
}
