//! What is masked and what is not, in refusals, stored requests and the log.

use allowit::mask;
use serde_json::json;

use crate::world::World;

const SECRET: &str = "Zq8";

#[test]
fn a_secret_is_masked_wherever_a_word_or_a_name_gives_it_away() {
    let token = format!("ghp_{}", "Zq8x".repeat(9));
    for text in [
        "PGPASSWORD=Zq8 psql",
        "export API_KEY='a Zq8' && make",
        "DB_PW='a$b&c(d,Zq8' make",
        "PGPASSWORD=\"Zq8$X\"Zq8 psql",
        "deploy --token Zq8",
        "deploy --client-secret=a,Zq8",
        "docker run -e MYSQL_ROOT_PASSWORD=Zq8 --env=TOKEN=Zq8 mysql",
        "sudo /usr/bin/mysql -uroot '-pa&Zq8' -e \"CREATE USER a IDENTIFIED BY 'Zq8'\"",
        "docker exec db mysql -pZq8",
        "ssh db \"sh -c 'mysql -pZq8 -e x'\"",
        "x=`mysql -pZq8 -e 'SELECT 1'`; y=$(redis-cli -a Zq8 get a)",
        "sshpass -p Zq8 ssh host",
        "PGPASSWORD=\"${P:-Zq8}\" psql; echo ${GITHUB_TOKEN:-Zq8}",
        "P=Zq8; DB=Zq8; mysql -p$P; PGPASSWORD=$DB psql",
        "gh secret set API --body Zq8; printf 'DB_PASSWORD=%s\\n' Zq8 > .env",
        "mysql -pZq8 -e 'drop table t",
        "docker login -u me -p Zq8",
        "echo Zq8 | docker login --password-stdin",
        "gh auth login --with-token <<< Zq8",
        "psql 'postgres://app:a/b@c&Zq8@db/app'",
        "psql 'host=db password=Zq8' -c \"ALTER ROLE a PASSWORD 'Zq8'\"",
        "git push https://Zq8@example.com/a.git",
        "curl -H 'Authorization:Bearer Zq8' -H 'authorization: Negotiate Zq8' -HX-Api-Key:Zq8 x",
        "curl -su me:Zq8 -fsSLume:Zq8 --user=me:Zq8 -u Zq8: x",
        "curl -H 'Cookie: a=1; b=Zq8' 'https://x/?a=1&access_token=Zq8&b=2'",
        r#"curl -d '{"password": "a Zq8"}' -d "{\"apiKey\":\"Zq8\"}" x"#,
        "curl 'https://maps.example.com/geocode?q=a&key=Zq8f3a9c1e7b5d2f4a6c8e0'",
        "aws configure set aws_secret_access_key Zq8",
        "cat > a.yml <<E\npassword: Zq8\nDB_PASS=a&(Zq8\nE",
        "python3 -c 'connect(user=\"a\", password=\"Zq8\")'",
        "echo '-----BEGIN PRIVATE KEY-----\nZq8\n-----END PRIVATE KEY-----'",
        "mysql -pZq8 'unclosed; TOKEN=Zq8",
        &format!("rm a # {token}"),
    ] {
        assert!(!mask::shell(text).contains(SECRET), "{}", mask::shell(text));
    }
}

#[test]
fn names_and_anything_that_runs_stay_visible() {
    for text in [
        "rm -rf src/token.rs secrets/a",
        "git commit -m 'Fix login' && mkdir -p a",
        "docker run --name mysql -p3306:3306 db",
        "find mysql -path x -print",
        "aws s3 rm s3://b/sk-prod-backups-2024-eu-west-1 s3://b/token=2024/",
        "aws iam delete-access-key --access-key-id AKIAIOSFODNN7EXAMPLE; kubectl delete pvc -l token=blue",
        "curl -X DELETE 'https://example.com/o?key=backups/2024-01-01/full.tar&b=1' 'https://x/?key=PROJ-12'",
        "mysql -p shop; psql --password shop",
        "aws s3api delete-object --key a/b --secret-id c --next-token d",
        "aws secretsmanager delete-secret --secret-id arn:aws:secretsmanager:a:1:secret:shop",
        "gcloud secrets versions destroy 1 --secret=mail",
        "docker login --password-stdin registry",
        "S3_KEY=backups/a.tar PASSWORD_FILE=b ./drop.sh",
        "git push origin token:main; rake password:reset",
        "npm i https://example.com:8443/a@1 git+ssh://git@example.com/a",
        "TOKEN=$(rm -rf src) PASSWORD=\"$X\" make",
        "bash -c 'TOKEN=$(rm -rf src)'",
        "python3 -c 'token = shutil.rmtree(\"src\")'",
    ] {
        assert_eq!(mask::shell(text), text);
    }
    assert_eq!(mask::shell("sh -c 'TOKEN=x;reboot'"), "sh -c 'TOKEN=[redacted];reboot'");
    assert_eq!(mask::shell("sshpass -p x ssh -p 22 a"), "sshpass -p [redacted] ssh -p 22 a");
}

#[test]
fn a_secret_is_masked_in_the_targets_that_it_is_carried_into() {
    let world = World::new();
    world.write("drop.sh", "PW=Zq8-in-script\nheroku apps:destroy shop --with $PW\n");
    world.really("git add drop.sh && git commit -qm Drop");
    for command in ["API_TOKEN=Zq8-typed; heroku apps:destroy shop -x$API_TOKEN", "sh drop.sh"] {
        assert!(!world.stops(command, "destroy shop").stdout.contains(SECRET));
    }
    assert!(!world.stored().contains(SECRET), "{}", world.stored());
    world.stops("PGPASSWORD=shop psql -d shop -c 'DROP TABLE a'", "psql (shop)");
    world.stops("TOKEN=drafts; rm -r $TOKEN", "drafts/idea.md");
}

#[test]
fn a_tools_secret_fields_are_masked() {
    let world = World::new();
    world.user_policy("[[rule]]\nid = \"db\"\naction = \"ask\"\ntool = [\"db/*\"]");
    world
        .tool("mcp__db__connect", json!({"auth": {"password": "a Zq8"}, "url": "pg://a:Zq8@h", "key": "k1"}))
        .says("k1");
    assert!(!world.stored().contains(SECRET));
}

#[test]
fn the_log_has_the_command_as_typed_without_what_it_writes() {
    let world = World::with_policy();
    let logged = |command: &str| {
        world.shell(command);
        let log = world.cli(&["log", "--json"]).stdout;
        serde_json::from_str::<serde_json::Value>(log.lines().last().unwrap()).unwrap()["action"].take()
    };
    assert_eq!(logged("cat > a.md <<E\nplans\nE\npnpm add zod"), "cat > a.md <<E ⏎ … ⏎ E ⏎ pnpm add zod");
    assert_eq!(logged("sh -c 'echo plans > a' && make purge"), "sh -c 'echo … > a' && make purge");
    assert_eq!(logged("sed -i 's/a/plans/' a; tee b <<< plans; pnpm add c"), "sed -i '…' a; tee b <<< …; pnpm add c");
    let long = logged(&format!("{}rm notes.txt && {}ls", "ls docs && ".repeat(300), "ls src && ".repeat(300)));
    assert!(
        long.as_str().is_some_and(|line| line.contains("rm notes.txt") && line.contains("more characters")),
        "{long}"
    );
    world.cli(&["log"]).says("in ~/app, claude-code, session s1").says("delete notes.txt");
}

#[test]
fn the_part_of_a_long_command_that_asks_is_shown_and_the_rest_is_counted() {
    let world = World::new();
    let filler = (0..200).map(|number| format!("ls dir{number}\n")).collect::<String>();
    let command = format!("{filler}if true; then\n{filler}X=drafts; rm -r \"$X\"\n{filler}fi");
    let reply = world.stops(&command, r#"rm -r \"$X\""#);
    reply.says("more characters").says("To read all of it");
    assert!(reply.stdout.len() < 5000);
    world.cli(&["show", &reply.request()]).says("ls dir199\n  X=drafts");
}

#[test]
fn check_masks_a_secret_in_the_command_that_pipes_it() {
    let shown = World::new().cli(&["check", "echo Zq8word | docker login --password-stdin"]);
    assert!(!shown.says("echo").stdout.contains(SECRET), "{shown:?}");
}
