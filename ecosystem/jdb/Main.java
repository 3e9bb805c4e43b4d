package trial;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Types {@code session.txt} into jdb, and prints its answers. Both jdb and the program run on this VM. */
final class Main {
    /** jdb shows this prompt when a thread has stopped, and {@code >} while all run. */
    static final Pattern STOPPED = Pattern.compile("(main|courier)\\[\\d+\\] \\z");

    /** Reads up to the next stop, or to the end. */
    static String answer(Reader jdb) throws IOException {
        var text = new StringBuilder();
        for (int next; !STOPPED.matcher(text).find() && (next = jdb.read()) >= 0; ) {
            text.append((char) next);
        }
        System.err.print(text);
        return text.toString();
    }

    /** One of jdb's threads prompts after resuming, while another may be half way through the report of the next stop. */
    static String withoutPrompts(String answer) {
        return answer.replaceAll("(?m)(^|(?<=: ))> ", "");
    }

    static String withLineNumber(String command) throws IOException {
        Matcher name = Pattern.compile("@(\\w+)").matcher(command);
        return name.find() ? name.replaceFirst(String.valueOf(Debuggee.line(name.group(1)))) : command;
    }

    public static void main(String[] args) throws Exception {
        Debuggee.edited();
        try (var debuggee = new Debuggee("")) {
            Process jdb = new ProcessBuilder(Trial.HOME.resolve("bin/jdb").toString(), "-J-Duser.home=.", "-sourcepath", Debuggee.SOURCE.getParent().toString(),
                "-attach", "127.0.0.1:" + debuggee.port).redirectErrorStream(true).start();
            try (var answers = jdb.inputReader(); var keys = jdb.outputWriter()) {
                answer(answers);
                for (String line : Files.readAllLines(Trial.SOURCES.resolve("session.txt"))) {
                    if (line.isEmpty() || line.startsWith("#")) {
                        continue;
                    }
                    System.out.println("$ " + line);
                    keys.append(withLineNumber(line)).append('\n').flush();
                    var lines = withoutPrompts(answer(answers)).replaceAll("id=\\d+", "id").replaceAll("(/0x|@)\\p{XDigit}+", "$1").lines().filter(each -> !each.isBlank());
                    if (line.equals("threads")) {
                        // Each VM has threads of its own.
                        lines = lines.filter(each -> each.matches(".*\\d +(main|courier) .*")).map(each -> each.replaceAll("\\)\\d+", ")").replaceAll(" +", " "));
                    }
                    lines.filter(each -> !STOPPED.matcher(each).matches()).forEach(System.out::println);
                }
                debuggee.printOutcome();
            } finally {
                jdb.destroyForcibly();
            }
        }
    }
}
