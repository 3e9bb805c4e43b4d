// A short constant string is searched for a character in line, whatever the character and wherever it stands.
public class CharacterSets {
    static int places(int c) {
        int hash = "a".indexOf(c);
        hash = hash * 31 + ",]}".indexOf(c);
        hash = hash * 31 + "\1\0\1\0".indexOf(c);
        hash = hash * 31 + "\u00ff\u0080\u0081\177abca".indexOf(c);
        hash = hash * 31 + "123456789".indexOf(c);
        hash = hash * 31 + "+-*/".indexOf(c, 1);
        return hash * 31 + "".indexOf(c);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 400; round++) {
            long hash = 0;
            for (int c = -260; c < 520; c++) hash = hash * 33 + places(c);
            if (round % 133 == 0) System.out.println(hash);
        }
    }
}
