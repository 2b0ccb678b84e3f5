from support.project import Project


def test_the_starter_builds_and_runs_before_and_after_discover(project):
    project.mdpc("init", "my project")
    starter = Project(project.root / "my project")
    assert (starter.root / ".gitignore").read_text() == ".mdpc/\n"
    assert "warning" not in starter.mdpc("build", "specs").output
    starter.run()
    total = (
        "SELECT sum(Quantity * Price)::DOUBLE AS total, min(Code) AS code "
        "FROM landing.Orders JOIN landing.Products USING (ProductId)"
    )
    assert starter.query(total) == [{"total": 139.4, "code": "0010"}]
    starter.mdpc("discover", "specs")
    starter.run()
    assert starter.query(total) == [{"total": 139.4, "code": "0010"}]


def test_nothing_is_written_if_a_file_exists(project):
    spec = project.spec("project: mine\n")
    assert "specs/project.yaml exists already" in project.mdpc("init", status=1).stderr
    assert [file for file in project.root.rglob("*") if file.is_file()] == [spec]
    assert spec.read_text() == "project: mine\n"


def test_a_repository_keeps_its_ignore_list(project):
    ignored = project.write(".gitignore", "mine\n")
    project.mdpc("init")
    project.mdpc("check", "specs")
    assert ignored.read_text() == "mine\n"
