package trial;

import com.microsoft.java.debug.core.IEvaluatableBreakpoint;
import com.microsoft.java.debug.core.adapter.*;
import com.sun.jdi.Bootstrap;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import io.reactivex.Observable;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The least of what the engine expects from an editor's language server. */
final class Providers {
    private Providers() {}

    static IProviderContext all() {
        var context = new ProviderContext();
        context.registerProvider(IVirtualMachineManagerProvider.class, (IVirtualMachineManagerProvider) Bootstrap::virtualMachineManager);
        context.registerProvider(ICompletionsProvider.class, (ICompletionsProvider) (_, _, _, _) -> List.of());
        context.registerProvider(ISourceLookUpProvider.class, new Sources());
        context.registerProvider(IHotCodeReplaceProvider.class, new HotSwap());
        context.registerProvider(IEvaluationProvider.class, new Calls());
        return context;
    }

    static <T> CompletableFuture<T> now(Callable<T> task) {
        try {
            return CompletableFuture.completedFuture(task.call());
        } catch (Exception e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    static final class Sources implements ISourceLookUpProvider {
        @Override
        public boolean supportsRealtimeBreakpointVerification() {
            return false;
        }

        @Override
        public String[] getFullyQualifiedName(String uri, int[] lines, int[] columns) {
            return Arrays.stream(lines).mapToObj(_ -> "Orders").toArray(String[]::new);
        }

        @Override
        public String getSourceFileURI(String className, String sourcePath) {
            return className.startsWith("Orders") ? Debuggee.SOURCE.toUri().toString() : null;
        }

        @Override
        public String getSourceContents(String uri) {
            return "";
        }
    }

    static final class HotSwap implements IHotCodeReplaceProvider {
        private IDebugAdapterContext context;

        @Override
        public void initialize(IDebugAdapterContext context, Map<String, Object> options) {
            this.context = context;
        }

        @Override
        public void onClassRedefined(Consumer<List<String>> listener) {}

        @Override
        public CompletableFuture<List<String>> redefineClasses() {
            return now(() -> {
                VirtualMachine vm = context.getDebugSession().getVM();
                vm.redefineClasses(Map.of(vm.classesByName("Orders").getFirst(), Files.readAllBytes(Debuggee.edited())));
                return List.of("Orders");
            });
        }

        @Override
        public Observable<HotCodeReplaceEvent> getEventHub() {
            return Observable.never();
        }
    }

    /** Calls methods, as the engine does to show an object. It knows no expressions. */
    static final class Calls implements IEvaluationProvider {
        @Override
        public CompletableFuture<Value> invokeMethod(ObjectReference object, String name, String signature, Value[] arguments, ThreadReference thread, boolean isSuper) {
            return now(() -> object.invokeMethod(thread, object.referenceType().methodsByName(name, signature).getFirst(),
                arguments == null ? List.of() : List.of(arguments), ObjectReference.INVOKE_SINGLE_THREADED));
        }

        @Override
        public CompletableFuture<Value> evaluate(String expression, ThreadReference thread, int depth) {
            return CompletableFuture.failedFuture(new UnsupportedOperationException(expression));
        }

        @Override
        public CompletableFuture<Value> evaluate(String expression, ObjectReference object, ThreadReference thread) {
            return evaluate(expression, thread, 0);
        }

        @Override
        public CompletableFuture<Value> evaluateForBreakpoint(IEvaluatableBreakpoint breakpoint, ThreadReference thread) {
            return evaluate(breakpoint.getCondition(), thread, 0);
        }

        @Override
        public boolean isInEvaluation(ThreadReference thread) {
            return false;
        }

        @Override
        public void clearState(ThreadReference thread) {}
    }
}
