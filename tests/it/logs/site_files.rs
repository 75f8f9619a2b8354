//! `import --site`: which files count, and the tree of accounts.

use super::small_site::*;

#[test]
fn a_backup_beside_its_original_is_passed_over_with_a_warning() {
    let sandbox = site("");
    let names =
        [".bak", ".old", ".orig", "~", ".2024-11-05", "-20241105", ".rpmsave"].map(|end| format!("slurm.conf{end}"));
    for name in &names {
        sandbox.write(&format!("site/{name}"), format!("{SETTINGS}NodeName=n[1-6] CPUs=4\nInclude gone.conf\n"));
    }
    let said = warnings(&sandbox);
    assert!(said.contains("7 backups") && names.iter().all(|name| said.contains(name)), "{said}");
    assert_eq!(["pool.n.machines", "pool.n.cpus"].map(|path| written(&sandbox, path)), ["4", "8"]);
}

#[test]
fn files_of_one_kind_that_disagree_are_refused() {
    let conf = [SETTINGS, NODES, PARTITION].concat();
    let rivals = [
        (conf.replace("CPUs=8", "CPUs=4"), "`CPUs` of node n1 differs"),
        (conf.clone() + "PriorityWeightAge=5\n", "`PriorityWeightAge` of the site is not in"),
        (conf.clone() + "NodeName=x CPUs=2\n", "it has node x"),
    ];
    for (rival, why) in rivals {
        site("").write("site/was.conf", rival).refuses(IMPORT, &["was.conf, line", "slurm.conf", why, "only the one"]);
    }
    let exports = [
        ("Name|Priority\nnormal|1\n", "QOS normal"),
        ("Account|User|Share\nlab|u|1\n", "association lab/u"),
        ("NodeName=n2 CPUTot=8 Weight=1\n", "node n2"),
        ("NODELIST|CPUS\nn2|1\n", "node n2"),
    ];
    for (export, thing) in exports {
        let sandbox = site("");
        sandbox.write("site/one", export).write("site/two", export).write("site/again.conf", &conf).succeeds(IMPORT);
        sandbox.write("site/two", export.replace('1', "7")).refuses(IMPORT, &["one, line", "two, line", thing]);
    }
}

#[test]
fn an_indented_export_gives_the_tree_and_a_plain_one_a_warning() {
    let sandbox = site("");
    let tree = "Cluster|Account|User|Share|GrpJobs
c|root||1|
c| root|root|1|
c| sci||5|1
c|  a||2|
c|   a|u|1|
c|  b||2|
c|   b|v|1|
c| arts||1|
c|  arts|w|1|
";
    sandbox.write("site/a", tree).write("site/q", "Name|Priority\nnormal|0\n");
    jobs(&sandbox, "User|Account|NCPUS", &["u|a|1", "v|b|1", "w|arts|1"]);
    assert_eq!(starts(&sandbox), [0, 10, 0]);
    assert_eq!(warnings(&sandbox), "");
    sandbox.write("site/a", tree.replace(' ', ""));
    assert_says(&warnings(&sandbox), &["no users (`sci`)", "sacctmgr -P show associations tree"]);
    sandbox.write("site/a", tree.replace(' ', "").replace("c|sci||5|1\n", ""));
    assert_eq!(warnings(&sandbox), "");
}

#[test]
fn slurms_other_files_that_name_nodes_are_no_rivals_of_slurm_conf() {
    let sandbox = site("");
    sandbox.write("site/gres.conf", "NodeName=n[1-4] Name=bandwidth Count=4M\n");
    sandbox.write("site/helpers.conf", "NodeName=n[1-4] Feature=a,b Helper=/bin/switch\n");
    assert_says(&warnings(&sandbox), &["passed over 2 files", "gres.conf, helpers.conf"]);
}
