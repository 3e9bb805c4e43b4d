import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.constant.ConstantDesc;
import java.util.function.Consumer;

/** Class files, as they are and changed. */
final class ClassBytes {
    private ClassBytes() {}

    static byte[] of(String name) {
        try (var in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static byte[] of(Class<?> loaded) {
        return of(loaded.getName());
    }

    /** The result has a new constant pool, in another order than javac's. */
    static byte[] edited(Class<?> loaded, ClassTransform transform) {
        var files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
        return files.transformClass(files.parse(of(loaded)), transform);
    }

    static ClassTransform replacing(ConstantDesc old, ConstantDesc fresh) {
        return ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof ConstantInstruction constant && old.equals(constant.constantValue())) code.loadConstant(fresh);
            else code.with(element);
        });
    }

    /** The method is given by its name and descriptor. */
    static ClassTransform withBody(String method, Consumer<CodeBuilder> body) {
        return ClassTransform.transformingMethods(each -> method.equals(each.methodName().stringValue() + each.methodType()), (builder, element) -> {
            if (element instanceof CodeModel) builder.withCode(body);
            else builder.with(element);
        });
    }

    /** Defines what it is given, and leaves the rest to the application's loader. */
    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override
        public String toString() {
            return "a loader of the test";
        }
    }
}
